"""Turning a trace into the jobs, nodes and queues of a replay."""
