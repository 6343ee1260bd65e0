"""One round, without I/O."""
