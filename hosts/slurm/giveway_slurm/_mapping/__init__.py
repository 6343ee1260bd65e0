"""From Slurm's nodes, jobs and accounts to the engine's values."""
