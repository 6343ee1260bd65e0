"""Finding changes that would alter an outcome, by running the round again with each."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from giveway import Decision, InputError, PluginError, Reason, Setting, Snapshot, State
from giveway_cli._errors import BadInput
from giveway_cli._inputs.policy import Changes, Policy

MOST_ROUNDS = 40
MOST_CHANGES = 3
MOST_ADVICE = 3


class Advice(NamedTuple):
    changes: Changes
    effect: str


class Goal(NamedTuple):
    """`effect` describes a decision that meets the goal; `obstacle` is what stands in the way of another."""

    effect: Callable[[Decision], str | None]
    obstacle: Callable[[Decision], Reason | None]
    candidates: Callable[[Reason], Iterator[tuple[Setting, object]]]


def advise(
    policy: Policy, snapshot: Snapshot, state: State | None, goal: Goal, reason: Reason
) -> Sequence[Advice]:
    """Single changes are tried first. One that only uncovers the next obstacle is tried with that one's."""
    outcomes: dict[frozenset[tuple[str, str]], Decision | None] = {}

    def outcome(changes: Changes) -> Decision | None:
        if (key := frozenset(changes.items())) not in outcomes:
            try:
                outcomes[key] = policy.changed(changes).engine.decide(snapshot.cluster, snapshot.now, state)
            except (BadInput, InputError, PluginError):  # such a policy would be refused
                outcomes[key] = None
        return outcomes[key]

    def is_needless(key: str, changes: Changes) -> bool:
        decision = outcome({other: text for other, text in changes.items() if other != key})
        return decision is not None and goal.effect(decision) is not None

    found: list[Advice] = []
    to_extend = deque[tuple[Mapping[str, str], Reason]]([({}, reason)])
    while to_extend and len(outcomes) < MOST_ROUNDS:
        earlier, obstacle = to_extend.popleft()
        if found and len(earlier) >= len(found[0].changes):
            break
        for setting, value in goal.candidates(obstacle):
            change = policy.change_for(setting, value)
            if change is None or change[0] in earlier or any(change[0] in each.changes for each in found):
                continue
            changes = {**earlier, change[0]: change[1]}
            if frozenset(changes.items()) in outcomes or (decision := outcome(changes)) is None:
                continue
            if effect := goal.effect(decision):
                if not earlier or not any(is_needless(key, changes) for key in changes):
                    found.append(Advice(changes, effect))
            elif len(changes) < MOST_CHANGES:
                following = goal.obstacle(decision)
                if following is not None and following != obstacle:
                    to_extend.append((changes, following))
    return found[:MOST_ADVICE]
