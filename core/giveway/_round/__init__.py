"""The working state of one round, and the views of it that plugins get."""
