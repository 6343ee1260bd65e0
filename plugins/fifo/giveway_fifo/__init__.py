"""FIFO candidate selection, as in Hadoop's Capacity Scheduler."""

from giveway_fifo._fifo import Fifo

__all__ = ["Fifo"]
