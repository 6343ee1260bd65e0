"""The journal: its format, and how it is written and read."""
