"""Errors, and the conversion between values and plain data."""
