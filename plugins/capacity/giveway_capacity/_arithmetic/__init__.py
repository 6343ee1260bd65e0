"""Exact arithmetic, and Hadoop's."""
