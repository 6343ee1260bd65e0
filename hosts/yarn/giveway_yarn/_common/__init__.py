"""Units, diagnostics and text that all readers share."""
