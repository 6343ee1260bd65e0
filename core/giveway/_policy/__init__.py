"""What is wanted: the queue tree, its quotas and the settings of plugins."""
