"""What is made of a journal: its costs, its rounds and its jobs."""
