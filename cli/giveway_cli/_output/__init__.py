"""Writing pages and progress to a terminal."""
