"""Answering the jar in a ResourceManager: from the changes of a round to its warnings, kills and holds."""
