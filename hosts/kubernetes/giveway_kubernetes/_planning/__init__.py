"""Turning a decision into actions, without any I/O."""
