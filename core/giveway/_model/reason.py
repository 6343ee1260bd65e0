"""Why something was or was not preempted."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import attrs

from giveway._base.errors import describe, dotted
from giveway._base.frozen import EMPTY


@attrs.frozen
class Setting:
    """One place in a policy, and perhaps a value that would change the outcome there.

    Without a `plugin` it is the engine's own, such as `grace` or a queue's `guarantee`. `str()` gives
    its key in the policy file.
    """

    name: str
    plugin: str | None = None
    queue: str | None = None
    partition: str = attrs.field(default="", kw_only=True)
    worth_trying: bool | float | str | None = attrs.field(default=None, kw_only=True)

    def __attrs_post_init__(self) -> None:
        for part in self.name, self.plugin or "", self.queue or "", self.partition or "":
            if not isinstance(part, str):
                raise TypeError(f"a Setting is named by text, not by {describe(part)}")
        if not (self.worth_trying is None or isinstance(self.worth_trying, str | int | float)):
            raise TypeError(f"worth_trying takes a number, text or a bool, not {describe(self.worth_trying)}")
        if isinstance(self.worth_trying, float) and not math.isfinite(self.worth_trying):
            object.__setattr__(self, "worth_trying", None)  # no policy or saved state could hold it

    def __str__(self) -> str:
        if self.queue is None:
            return dotted("plugins", self.plugin, self.name) if self.plugin else dotted(self.name)
        plugin = [self.plugin] if self.plugin else []
        partition = ["partitions", self.partition] if self.partition else []
        return dotted("queues", self.queue, *plugin, *partition, self.name)


def _checked_settings(given: Iterable[Setting]) -> tuple[Setting, ...]:
    if type(given) is not tuple:
        if isinstance(given, Setting | str):
            raise TypeError("a Reason takes a tuple of settings; a tuple of one needs a comma, as in (one,)")
        given = tuple(given)
    for each in given:
        if not isinstance(each, Setting):
            raise TypeError(f"a Reason takes each setting as a Setting, not as {describe(each)}")
    return given


@attrs.frozen(eq=False)
class Reason:
    """A stable `code`, a sentence with the numbers that decided, and the `settings` behind them.

    `str()` fills `facts` into the `{braces}` of `template`, so a reason that nobody reads costs little.
    The most telling setting comes first.
    """

    code: str
    template: str
    facts: Mapping[str, Any] = EMPTY
    settings: tuple[Setting, ...] = attrs.field(default=(), converter=_checked_settings)

    def __attrs_post_init__(self) -> None:
        # A reason is read long after it is made, when nobody could tell which plugin made it.
        if not (isinstance(self.code, str) and isinstance(self.template, str)):
            raise TypeError("the code and the template of a Reason are text")

    def __str__(self) -> str:
        try:
            return self.template.format_map(_Facts(self.facts)) if self.facts else self.template
        except Exception:
            # A mistake in a template is found only after the round, when it must not hide the decision.
            return self.template

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Reason):
            return NotImplemented
        return (self.code, str(self), self.settings) == (other.code, str(other), other.settings)

    def __hash__(self) -> int:
        return hash(self.code)


class _Facts(dict[str, object]):
    """Leaves an unknown name in its braces, and writes floats without needless digits."""

    def __getitem__(self, name: str) -> object:
        fact = self.get(name, f"{{{name}}}")
        return _Figure(fact) if type(fact) is float else fact


class _Figure(float):
    def __format__(self, spec: str) -> str:
        return super().__format__(spec or ".12g")


def followed_by(reason: Reason, note: Reason) -> Reason:
    """Return a reason with another added to its sentence and its settings. The code is the first's."""
    return Reason(
        reason.code, "{why}; {note}", {"why": reason, "note": note}, reason.settings + note.settings
    )
