"""Guaranteed shares of a queue tree, as in Hadoop's Capacity Scheduler."""

from giveway_capacity._plugin import Capacity

__all__ = ["Capacity"]
