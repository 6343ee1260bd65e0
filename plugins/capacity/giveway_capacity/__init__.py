"""Guaranteed shares of a queue tree, as in Hadoop's Capacity Scheduler.

Each queue has a guarantee. It may borrow what others leave idle, and gives that back when they ask.
Start reading at `_plugin`, and then at `_preemption.passes` or `_placement.place`.

Each layer imports only from those below it:

    _plugin       the hooks
    _preemption   the passes that make claims: queue priority, reserved, guarantee, balance, intra-queue
    _placement    starting requests, reserving nodes, and killing what is killable (beside `_preemption`)
    _explain      why an app waits
    _shares       each queue's ideal share, and from that who is owed and who should lose
    _demand       what each leaf asks for, within the limits on users and masters
    _quotas       the size of each partition, and each queue's guarantee and limit
    _choices      where the algorithm differs from Hadoop's, point by point (beside `_quotas`)
    _arithmetic   rounding and comparing, exactly or as Hadoop does
    _settings     what a policy can say

Some words have one fixed meaning here:

    ideal share   what a queue would hold if all that is asked for were divided out afresh
    due           what a pass brings a leaf up to: its guarantee or, when balancing, its ideal share if larger
    target        how much a leaf should lose in this round
    budget        how much one round may take from the whole cluster
    dying         the containers that were already taken when this plugin's passes began
    options       the settings as they apply to one queue
"""

from giveway_capacity._plugin import Capacity

__all__ = ["Capacity"]
