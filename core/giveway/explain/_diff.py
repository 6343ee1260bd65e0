"""The shares, victims and waiting apps in which two decisions differ."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Generic, TypeVar

import attrs

from giveway import Decision, Victim
from giveway.explain._explanation import NameSetting
from giveway.explain._text import seconds
from giveway.plugin import Share, Waiting

Row = TypeVar("Row")

# For each part of a plain decision, the fields that say what a row is about.
_KEY_FIELDS = {"shares": ("queue", "partition"), "victims": ("container",), "waiting": ("app",)}


@attrs.frozen
class Difference(Generic[Row]):
    """One share, victim or waiting app, as each decision has it. It is None in a decision that lacks it.

    `key` is the queue and the partition of a share, the id of a victim, or the id of a waiting app.
    """

    key: tuple[str, ...]
    before: Row | None
    after: Row | None


@attrs.frozen
class Diff:
    """What differs between two decisions, in the order of the keys. It is false if nothing does."""

    shares: Sequence[Difference[Share]]
    victims: Sequence[Difference[Victim]]
    waiting: Sequence[Difference[Waiting]]
    _before: Decision = attrs.field(eq=False, repr=False)
    _after: Decision = attrs.field(eq=False, repr=False)

    def to_plain(
        self, name_setting: NameSetting | None = None, name_setting_after: NameSetting | None = None
    ) -> dict[str, Any]:
        """Return what `giveway diff --json` prints, with rows as in `Decision.to_plain`.

        `name_setting` says how the user writes a setting. Give `name_setting_after` as well if the policy
        of the second decision is written in another format.
        """
        before = self._before.to_plain(name_setting)
        after = self._after.to_plain(name_setting_after or name_setting)
        plain = {}
        for part, fields in _KEY_FIELDS.items():
            old, new = _by_fields(before[part], fields), _by_fields(after[part], fields)
            keys = [difference.key for difference in getattr(self, part)]
            plain[part] = [
                {**dict(zip(fields, key, strict=True)), "before": old.get(key), "after": new.get(key)}
                for key in keys
            ]
        return plain

    def __bool__(self) -> bool:
        return bool(self.shares or self.victims or self.waiting)

    def __str__(self) -> str:
        lines = [
            *(_line("share of", each, _describe_share) for each in self.shares),
            *(_line("container", each, _describe_victim) for each in self.victims),
            *(_line("app", each, _describe_waiting) for each in self.waiting),
        ]
        return "\n".join(lines) or "Both decide the same."


def diff(before: Decision, after: Decision) -> Diff:
    """Return the shares, victims and waiting apps that differ between two decisions.

    A share differs by its amount, a victim by its phase or the time of its kill, and a waiting app by the
    code of its reason. Other wording or another claimant is no difference.
    """
    shares = _differences(
        before.shares, after.shares, key=lambda row: (row.queue, row.partition), outcome=lambda row: row.due
    )
    victims = _differences(
        before.victims,
        after.victims,
        key=lambda row: (row.container.id,),
        outcome=lambda row: (row.phase, row.kill_at),
    )
    waiting = _differences(
        before.waiting, after.waiting, key=lambda row: (row.app,), outcome=lambda row: row.reason.code
    )
    return Diff(shares, victims, waiting, before, after)


def _differences(
    before: Iterable[Row],
    after: Iterable[Row],
    *,
    key: Callable[[Row], tuple[str, ...]],
    outcome: Callable[[Row], object],
) -> tuple[Difference[Row], ...]:
    """Pair rows by `key`, and return the pairs that lack a side or differ in `outcome`."""
    old, new = {key(row): row for row in before}, {key(row): row for row in after}
    alike = {each for each in old.keys() & new.keys() if outcome(old[each]) == outcome(new[each])}
    differing = (old.keys() | new.keys()) - alike
    return tuple(Difference(each, old.get(each), new.get(each)) for each in sorted(differing))


def _by_fields(rows: Iterable[dict[str, Any]], fields: Sequence[str]) -> dict[tuple[str, ...], Any]:
    return {tuple(row[field] for field in fields): row for row in rows}


def _line(kind: str, difference: Difference[Row], describe: Callable[[Row | None], str]) -> str:
    name = " in ".join(filter(None, difference.key))  # the default partition has no name
    return f"{kind} {name}: {describe(difference.before)} -> {describe(difference.after)}"


def _describe_share(share: Share | None) -> str:
    return "no share" if share is None else str(share.due)


def _describe_victim(victim: Victim | None) -> str:
    return "not a victim" if victim is None else f"{victim.phase} (kill at {seconds(victim.kill_at)})"


def _describe_waiting(waiting: Waiting | None) -> str:
    return "not left waiting" if waiting is None else f"waits ({waiting.reason.code})"
