"""Tools for testing a plugin: write a cluster in a line, run it for some rounds, and check conformance."""

from giveway.testing._clusters import cluster_of, job
from giveway.testing._conformance import check_plugin
from giveway.testing._run import Run
from giveway.testing._stand_ins import engine_with

__all__ = ["Run", "check_plugin", "cluster_of", "engine_with", "job"]
