"""Asks the plugins that add to the entitlement's policy, and verifies what they say."""

import math
from collections.abc import Collection, Iterable, Sequence

import attrs

from giveway._base.errors import PluginError, describe
from giveway._base.frozen import replaced
from giveway._base.plugin_errors import as_plugin_error, checked_results
from giveway._cluster.domains import Domains
from giveway._model.additions import Loan, Priority, SoftHold, Weight
from giveway._model.entities import running
from giveway._model.start import Place
from giveway._plugins.loader import Plugins
from giveway._plugins.memory import Memories
from giveway._round.round import Round
from giveway._round.soft_holds import SoftHolds
from giveway._round.state import RoundState
from giveway._steps.preemptions import Preemptions
from giveway._victims.goal import sizes_by_node


def adjust(plugins: Plugins, memories: Memories, round: Round, state: RoundState) -> None:
    """Scale the weights and change the priorities. Each plugin sees what the earlier ones have done."""
    for plugin in plugins.having("giveway_adjust"):
        answers = plugin.call("giveway_adjust", memories, round=round) or ()
        weights: dict[str, Weight] = {}
        priorities: dict[str, Priority] = {}
        for answer in checked_results(plugin.name, "giveway_adjust", answers, Weight, Priority):
            if isinstance(answer, Weight):
                _require(
                    plugin.name,
                    answer.queue in state.queues,
                    f"a weight of {answer.queue!r}, which is no queue",
                )
                _require(plugin.name, answer.queue not in weights, f"two weights of {answer.queue!r}")
                weights[answer.queue] = answer
            else:
                _require_app(plugin.name, state, "a priority", answer.app, priorities)
                priorities[answer.app] = answer
        _apply(state, weights.values(), priorities.values())


def _apply(state: RoundState, weights: Iterable[Weight], priorities: Iterable[Priority]) -> None:
    for weight in weights:
        state.weight_factors[weight.queue] = state.weight_factors.get(weight.queue, 1) * weight.factor
        if weight.reason:
            state.notes.setdefault(("queue", weight.queue), []).append(weight.reason)
    for each in priorities:
        app = state.ledger.apps[each.app]
        if app.priority != each.priority:
            state.ledger.detach()
            state.ledger.put_app(replaced(app, priority=each.priority))
        if each.reason:
            state.notes.setdefault(("app", each.app), []).append(each.reason)


def confine(plugins: Plugins, memories: Memories, round: Round, state: RoundState) -> None:
    """Have the round ask plugins for the domains of an app, when it first needs those."""
    functions = [
        (plugin.name, function)
        for plugin in plugins.having("giveway_domains")
        if (function := plugin.call("giveway_domains", memories, round=round))
    ]
    if functions:
        state.fit.domains = Domains(state.ledger, functions)


def soft_holds(
    plugins: Plugins, memories: Memories, round: Round, preemptions: Preemptions
) -> SoftHolds | None:
    """Return the plugins' soft holds and loans, or None if there are none."""
    state, found = preemptions.state, SoftHolds(preemptions.state)
    needed_at = _needed_at(preemptions)
    with preemptions.counting_unrenewed():
        for plugin in plugins.having("giveway_holds"):
            answers = plugin.call("giveway_holds", memories, round=round) or ()
            held: set[str] = set()
            lent: set[str] = set()
            for answer in checked_results(plugin.name, "giveway_holds", answers, SoftHold, Loan):
                if isinstance(answer, Loan):
                    _require_app(plugin.name, state, "a loan", answer.app, lent)
                    lent.add(answer.app)
                    until = min(answer.until, needed_at.get(answer.app, math.inf))
                    found.lend(attrs.evolve(answer, until=until))
                    continue
                _verify(plugin.name, state, answer.places, held)
                held.add(app := answer.places[0].app)
                # An earlier plugin's hold, or room that victims make for the app, comes first.
                if app not in found.holds and not _is_promised(state, app) and _fits(found, state, answer):
                    found.add(answer)
    return found if found.holds or found.loans else None


def preview(plugins: Plugins, memories: Memories, round: Round, preemptions: Preemptions) -> SoftHolds | None:
    """Return the soft holds that a round which places would have, and leave no trace of having asked.

    A round that starts nothing needs them only for its reasons, and explaining must not change what follows.
    """
    wakeups = preemptions.state.wakeups.times
    before = len(wakeups)
    found = soft_holds(plugins, Memories(memories.to_saved()), round, preemptions)
    del wakeups[before:]
    return found


def expect_borrowers_to_end(preemptions: Preemptions) -> None:
    """Count the containers as leaving that have borrowed a warning's held room, and will end in time."""
    state = preemptions.state
    for warning in preemptions.unrenewed:
        warned = min(mark.warned for mark in warning.marks)
        due = min(mark.kill_at for mark in warning.marks)
        for node in dict.fromkeys(hold.node for hold in warning.holds if hold.app is not None):
            for container in running(state.cluster.containers_on(node)):
                duration = state.ledger.apps[container.app].duration
                if duration is None or container.started < warned or container.id in state.marks:
                    continue
                if state.now < container.started + duration <= due and container not in state.taken:
                    preemptions.take([container])
                    state.wakeups.add(container.started + duration)


def _needed_at(preemptions: Preemptions) -> dict[str, float]:
    """Return, by app, when the first of the room that victims make for it is due."""
    times, past = dict[str, float](), preemptions.state.now - 1
    for each in (*preemptions.active, *preemptions.unrenewed):
        due = max(min((mark.kill_at for mark in each.marks), default=past), past)
        for hold in each.holds:
            if hold.app is not None:
                times[hold.app] = min(due, times.get(hold.app, due))
    return times


def _is_promised(state: RoundState, app: str) -> bool:
    return any(state.room.promised[app, request.id] for request in state.ledger.apps[app].requests)


def _fits(found: SoftHolds, state: RoundState, hold: SoftHold) -> bool:
    """Say whether a hold's nodes are large enough for it, beside the earlier soft holds."""
    sizes = sizes_by_node(hold.places).items()
    return all((size + found.total_on(node)).fits(state.ledger.nodes[node].capacity) for node, size in sizes)


def _verify(plugin: str, state: RoundState, places: Sequence[Place], held: set[str]) -> None:
    """Raise a `PluginError` unless one app asks for these places, and could use them on empty nodes."""
    name = places[0].app
    _require_app(plugin, state, "a hold", name, held)
    app, counts = state.ledger.apps[name], dict[str, int]()
    try:
        for place in places:
            request, node = place.request, state.ledger.nodes.get(place.node)
            counts[request.id] = counts.get(request.id, 0) + place.count
            is_asked = (
                place.app == name and request in app.requests and 0 < counts[request.id] <= request.count
            )
            _require(plugin, is_asked and place.count > 0, f"a hold for more than {name!r} asks")
            if node is None:
                raise PluginError(plugin, f"gave a hold on {describe(place.node)}, which is no node")
            refusal = state.fit.refusal(name, request, node)
            _require(plugin, not refusal, f"a hold on {node.id!r}, where {name!r} cannot run: {refusal}")
        for node_id, size in sizes_by_node(places).items():
            _require(
                plugin,
                size.fits(state.ledger.nodes[node_id].capacity),
                f"a hold of more than {node_id!r} has",
            )
    except Exception as error:
        raise as_plugin_error(plugin, "a hold", error) from error
    is_split = state.fit.refusal_together(name, {place.node for place in places})
    _require(plugin, not is_split, f"a hold for {name!r} that is not within one of its domains")


def _require_app(plugin: str, state: RoundState, what: str, app: str, seen: Collection[str]) -> None:
    if not isinstance(app, str) or app not in state.ledger.apps:
        raise PluginError(plugin, f"gave {what} for {describe(app)}, which is no app")
    if app in seen:
        raise PluginError(plugin, f"gave {what} for {app!r} twice")


def _require(plugin: str, condition: bool, mistake: str) -> None:
    if not condition:
        raise PluginError(plugin, f"gave {mistake}")
