"""All I/O: Slurm's commands, and the controller's own folder."""
