"""The call of the engine that named a round's victims, as the journal needs it."""

from collections.abc import Callable
from typing import Literal

import attrs

from giveway import App, Cluster, Decision, Engine, Node, Reason, Request, State
from giveway.plugin import Rule
from giveway_controller import Refusals


@attrs.frozen
class Asked:
    """What the engine's method `call` was given, and the `decision` that it gave."""

    engine: Engine
    call: Literal["decide", "step"]
    cluster: Cluster
    state: State | None
    refusals: Refusals | None
    decision: Decision


def ask(
    engine: Engine,
    call: Literal["decide", "step"],
    cluster: Cluster,
    now: float,
    state: State | None,
    *,
    fits: Callable[[App, Request, Node], Reason | None],
    rule: Rule,
    has_journal: bool,
) -> Asked:
    """Call the engine. Noting refusals takes time, and is done only for a journal."""
    method = engine.step if call == "step" else engine.decide
    if not has_journal:
        return Asked(engine, call, cluster, state, None, method(cluster, now, state, fits=fits, rule=rule))
    refusals = Refusals(fits, rule)
    decision = method(cluster, now, state, fits=refusals.fits, rule=refusals.rule)
    return Asked(engine, call, cluster, state, refusals, decision)
