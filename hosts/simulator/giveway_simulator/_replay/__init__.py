"""Replaying a workload through the engine."""
