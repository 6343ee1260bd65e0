"""The hook specifications, and how plugins are found, loaded and checked."""
