"""One preemption as the steps of a round see it, and the earlier warnings that await renewal."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping

import attrs

from giveway._base.frozen import EMPTY, frozen
from giveway._model.reason import Reason
from giveway._model.state import ClaimKey, Hold, Mark, SavedPreemption


@attrs.define(eq=False)
class Preemption:
    """An accepted pick and the claim that it serves. Steps may change it, unlike a `SavedPreemption`."""

    claim: ClaimKey
    plugin: str
    reason: Reason
    picked: float
    marks: tuple[Mark, ...]
    holds: tuple[Hold, ...]
    claimant: str | None
    not_before: float | None = None
    other_reasons: Mapping[str, Reason] = EMPTY
    moves: Mapping[str, Hold] = EMPTY  # by container: the room for its replacement

    @classmethod
    def from_saved(cls, claim: ClaimKey, saved: SavedPreemption) -> "Preemption":
        """Return a copy of a saved preemption that may be changed."""
        return cls(
            claim,
            saved.plugin,
            saved.reason,
            saved.picked,
            saved.marks,
            saved.holds,
            saved.claimant,
            saved.not_before,
            saved.other_reasons,
        )

    def to_saved(self) -> SavedPreemption:
        """Return this as it is kept between rounds."""
        return SavedPreemption(
            self.plugin,
            self.reason,
            self.picked,
            self.marks,
            self.holds,
            self.claimant,
            self.not_before,
            frozen(self.other_reasons or EMPTY),
            frozen(self.moves or EMPTY),
        )

    @property
    def all_holds(self) -> tuple[Hold, ...]:
        """Its holds, and the destinations of its moves."""
        return (*self.holds, *self.moves.values()) if self.moves else self.holds

    @property
    def has_places(self) -> bool:
        """Whether its room is held for named requests, and not for any claimant."""
        return bool(self.holds) and self.holds[0].app is not None

    @property
    def beneficiaries(self) -> set[str]:
        """The apps that it names as those for which its victims die."""
        return {app for app in (self.claimant, *(hold.app for hold in self.holds)) if app is not None}

    def has_phase(self, phase: str) -> bool:
        """Say whether any of its victims is in a phase."""
        return any(mark.phase == phase for mark in self.marks)


class Unrenewed:
    """Warnings of earlier rounds, in order. They count for nothing, and last only if they are renewed."""

    def __init__(self) -> None:
        self._positions: dict[Preemption, int] = {}
        # Made when first needed. One with places is under their apps, and any other under its victims' apps.
        self._by_app: dict[tuple[bool, str | None], list[Preemption]] | None = None

    def __len__(self) -> int:
        return len(self._positions)

    def __iter__(self) -> Iterator[Preemption]:
        return iter(self._positions)

    def add(self, warning: Preemption) -> None:
        """Add a warning. All are added before any is looked up or removed."""
        self._positions[warning] = len(self._positions)

    def remove(self, warning: Preemption) -> None:
        """Remove a warning, if it is here."""
        self._positions.pop(warning, None)

    def related_to(self, claimants: Collection[str], sources: Collection[str]) -> list[Preemption]:
        """Return those that have places for any of `claimants`, or no places and a victim of `sources`."""
        if self._by_app is None:
            self._by_app = defaultdict(list)
            for warning in self._positions:
                has_places = warning.has_places
                for app in {each.app for each in (warning.holds if has_places else warning.marks)}:
                    self._by_app[has_places, app].append(warning)
        keys = *((True, app) for app in claimants), *((False, app) for app in sources)
        related = {warning for key in keys for warning in self._by_app.get(key, ())}
        return sorted(self._positions.keys() & related, key=self._positions.__getitem__)
