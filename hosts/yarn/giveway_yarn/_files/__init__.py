"""Hadoop's files as properties and elements, each of which knows where it was written."""
