"""The result of a check for starvation, and the reasons why an app is not starved."""

from collections.abc import Sequence
from typing import Literal

import attrs

from giveway import App, Reason, Resource, Setting
from giveway.plugin import Want
from giveway_fair._settings import setting_ref
from giveway_fair._shares.partition import Shares


@attrs.frozen
class Starved:
    """An app that may preempt. `for_minimum` says that it is owed for its leaf's guarantee."""

    app: App
    owed: Resource
    wants: Sequence[Want]
    for_minimum: bool = False


@attrs.define
class Findings:
    """The starved apps of a leaf, and the reasons why apps wait, by app."""

    starved: list[Starved] = attrs.Factory(list)
    reasons: dict[str, Reason] = attrs.Factory(dict)
    # Unless `per_app`: what preemption brings the leaf up to, and all that could be owed on some node.
    due: dict[str, int] = attrs.Factory(dict)
    possible: list[Want] = attrs.Factory(list)


def total_size(wants: Sequence[Want]) -> Resource:
    return Resource.sum(want.request.size * want.count for want in wants)


def explain_timeout(leaf: str, timeout: Literal["fair_timeout", "min_timeout"], left: float | None) -> Reason:
    """Return the reason of an app whose timeout has `left` seconds to run. None means for ever."""
    facts = {"share": "fair" if timeout == "fair_timeout" else "minimum", "queue": leaf, "left": left}
    settings = (setting_ref(timeout, leaf, worth_trying=0),)
    if left is None:
        template = (
            "it is short of its {share} share, but {queue} has no timeout after which to preempt for that"
        )
        return Reason("no-timeout", template, facts, settings)
    template = "it is short of its {share} share, but the timeout of {queue} runs for another {left} s"
    return Reason("timeout-running", template, facts, settings)


class NotStarvedReasons:
    """Makes the reasons for a leaf, or an app in it, that has enough not to be starved."""

    def __init__(self, shares: Shares, leaf: str) -> None:
        self._leaf = leaf
        self._threshold = shares.options(leaf).threshold
        self._measure = shares.measure_in(leaf)
        share, limit = shares.of_queue(leaf), shares.quota(leaf).limit
        if any(share[name] >= most for name, most in limit.items() if name in shares.total):
            first = Setting("limit", queue=leaf, worth_trying="100%")
        else:
            first = Setting("weight", queue=leaf)
        self._settings = first, Setting("guarantee", queue=leaf)

    def reason(self, who: str, used: Resource, share: Resource) -> Reason:
        """Return the reason why `who` is owed nothing, given its usage and its share."""
        facts: dict[str, object] = {"who": who, "used": used, "share": share}
        if self._threshold < 1 and self._measure(used) < self._measure(share):
            template = "{who} uses {used} of a fair share of {share}, "
            template += "and preemption restores only {percent:.3g}% of it"
            facts["percent"] = self._threshold * 100.0
            settings = setting_ref("threshold", self._leaf, worth_trying=1.0), *self._settings
            return Reason("above-threshold", template, facts, settings)
        template = (
            "{who} uses {used}, and its fair share of {share} has no room for its next container or gang"
        )
        return Reason("at-share", template, facts, self._settings)
