"""The passes that make claims."""
