"""Slurm as a host of the shared loop."""
