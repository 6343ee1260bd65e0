"""Starting requests on free room."""
