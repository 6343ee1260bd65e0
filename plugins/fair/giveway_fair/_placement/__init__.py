"""Which request starts on, or reserves, a node that the host offers."""
