"""Find changes that meet a goal, by running the round again with each.

The search is breadth first. Single changes are tried first. A change that only uncovers another obstacle
is tried again together with the changes for that obstacle. The search ends at the first depth with advice.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence

from giveway import Decision, InputError, PluginError, Reason, Setting
from giveway.explain._changes import Change, Value
from giveway.explain._explanation import Advice
from giveway.explain._goals import Goal

MAX_ROUNDS = 40
MAX_CHANGES = 3
MAX_ADVICE = 3

Changes = tuple[Change, ...]
NameChange = Callable[[Setting, Value], tuple[str, str] | None]
DecideWith = Callable[[Changes], Decision]


def find_advice(
    goal: Goal, reason: Reason, name_change: NameChange, decide_with: DecideWith
) -> Sequence[Advice]:
    """Return the smallest sets of changes found that meet a goal, which is now missed for `reason`."""
    rounds = _TrialRounds(decide_with)
    found: list[Advice] = []
    to_extend = deque[tuple[Changes, Reason]]([((), reason)])
    while to_extend and len(rounds) < MAX_ROUNDS:
        earlier, obstacle = to_extend.popleft()
        if found and len(earlier) >= len(found[0].changes):
            break
        for change in _changes_to_try(goal, obstacle, name_change):
            changes = (*earlier, change)
            is_advised = any(_has_key(advice.changes, change.key) for advice in found)
            if is_advised or _has_key(earlier, change.key) or changes in rounds:
                continue
            decision = rounds.decide(changes)
            if decision is None:
                continue
            effect = goal.effect(decision)
            if effect is not None:
                if not earlier or _all_are_needed(changes, goal, rounds):
                    found.append(Advice(changes, effect))
            elif len(changes) < MAX_CHANGES:
                next_obstacle = goal.obstacle(decision)
                if next_obstacle is not None and next_obstacle != obstacle:
                    to_extend.append((changes, next_obstacle))
    return tuple(found[:MAX_ADVICE])


class _TrialRounds:
    """The rounds that were run, so that none is run twice."""

    def __init__(self, decide_with: DecideWith) -> None:
        self._decide_with = decide_with
        self._decisions: dict[frozenset[tuple[str, str]], Decision | None] = {}

    def __len__(self) -> int:
        return len(self._decisions)

    def __contains__(self, changes: Changes) -> bool:
        return _as_written(changes) in self._decisions

    def decide(self, changes: Changes) -> Decision | None:
        """Return the decision with these changes, or None if such a policy is refused or fails."""
        written = _as_written(changes)
        if written not in self._decisions:
            try:
                self._decisions[written] = self._decide_with(changes)
            except (InputError, PluginError):
                self._decisions[written] = None
        return self._decisions[written]


def _changes_to_try(goal: Goal, obstacle: Reason, name_change: NameChange) -> Iterator[Change]:
    """Yield those of the goal's candidates that the user has a way to write."""
    for setting, value in goal.candidates(obstacle):
        written = name_change(setting, value)
        if written is not None:
            yield Change(setting, value, *written)


def _all_are_needed(changes: Changes, goal: Goal, rounds: _TrialRounds) -> bool:
    """Return whether the goal is missed if any one of the changes is left out."""
    for left_out in changes:
        decision = rounds.decide(tuple(change for change in changes if change is not left_out))
        if decision is not None and goal.effect(decision) is not None:
            return False
    return True


def _has_key(changes: Sequence[Change], key: str) -> bool:
    return any(change.key == key for change in changes)


def _as_written(changes: Changes) -> frozenset[tuple[str, str]]:
    return frozenset((change.key, change.text) for change in changes)
