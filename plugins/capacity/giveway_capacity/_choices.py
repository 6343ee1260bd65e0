"""The points, other than arithmetic, at which this plugin's algorithm differs from Hadoop's.

The setting `hadoop_rounding` selects `HADOOP_CHOICES`. Only these two combinations are tested.
"""

import attrs


@attrs.frozen(kw_only=True)
class Choices:
    """One answer to each question on which the two algorithms differ."""

    # Demand.
    user_may_pass_cap: bool
    """A user's last container may pass even the limit that `user_limit_factor` sets."""
    always_limits_masters_per_user: bool
    """Each user has a master limit even where there is no `user_limit_factor`."""

    # Shares.
    counts_all_demand: bool
    """Requests that would not be granted count too, so a leaf can be owed a part of a container."""
    grants_guarantees_first: bool
    """What a queue asks for within its guarantee is assigned at once, and not offer by offer."""
    adds_in_heap_order: bool
    """Siblings' fractions are added up as they lie in the heap of those that need more."""
    shrinks_overfull_partition: bool
    """A partition that holds more than its total loses the excess even if nobody waits."""

    # Preemption between queues.
    follows_laws: bool
    """A selector that looks at nodes is held to giveway's laws, by what is scarce on each node."""
    claims_under_full_queues: bool
    """Wants below a queue that is at its limit get a claim of their own, on the leaves of that queue."""
    targets_may_pass_floor: bool
    """A leaf loses its whole target even if that takes it below what it is due."""

    # Preemption within a leaf.
    intra_queue_by_amount: bool
    """The pass frees an amount on any nodes. Otherwise it takes only what makes a request fit."""
    older_app_outranks_equal: bool
    """An app may take from a later app of another user that has no lower priority."""
    deducts_picks_from_every_app: bool
    """An earlier pick lowers what every app of the leaf has to lose, and not only its own app."""

    # Placement.
    places_guarantees_first: bool
    """All that is within a guarantee starts before anything that borrows."""


DEFAULT_CHOICES = Choices(
    user_may_pass_cap=False,
    always_limits_masters_per_user=False,
    counts_all_demand=False,
    grants_guarantees_first=True,
    adds_in_heap_order=False,
    shrinks_overfull_partition=False,
    follows_laws=True,
    claims_under_full_queues=True,
    targets_may_pass_floor=False,
    intra_queue_by_amount=False,
    older_app_outranks_equal=False,
    deducts_picks_from_every_app=False,
    places_guarantees_first=True,
)

HADOOP_CHOICES = Choices(
    user_may_pass_cap=True,
    always_limits_masters_per_user=True,
    counts_all_demand=True,
    grants_guarantees_first=False,
    adds_in_heap_order=True,
    shrinks_overfull_partition=True,
    follows_laws=False,
    claims_under_full_queues=False,
    targets_may_pass_floor=True,
    intra_queue_by_amount=True,
    older_app_outranks_equal=True,
    deducts_picks_from_every_app=True,
    places_guarantees_first=False,
)
