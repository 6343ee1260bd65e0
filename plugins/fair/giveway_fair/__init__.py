"""Weighted fair shares and starvation preemption, as in Hadoop's Fair Scheduler.

Each layer imports only from those below it:

    _plugin        the hooks; start reading here
    _preemption/   turns starved apps into claims, and chooses victims unless another selector is listed
    _placement/    decides what starts on an offered node (independent of `_preemption`)
    _starvation/   finds the apps that have been below their share for too long
    _shares/       divides a partition among queues and apps, and sorts them for scheduling
    _settings      what a policy can set
"""

from giveway_fair._plugin import Fair

__all__ = ["Fair"]
