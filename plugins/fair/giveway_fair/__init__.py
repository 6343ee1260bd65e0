"""Weighted fair shares and starvation preemption, as in Hadoop's Fair Scheduler."""

from giveway_fair._plugin import Fair

__all__ = ["Fair"]
