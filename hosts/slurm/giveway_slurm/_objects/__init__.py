"""Small values, read from the output of Slurm's commands."""
