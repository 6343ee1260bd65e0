"""Lets a job learn that it has been warned, and say that it has saved its work and is ready to go."""

from giveway_job._job import Job

__all__ = ["Job"]
