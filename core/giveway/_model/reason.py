"""Why something was or was not preempted."""

from collections.abc import Mapping
from typing import Any

import attrs

from giveway._base.errors import dotted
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

    def __str__(self) -> str:
        plugin = [self.plugin] if self.plugin else []
        if self.queue is None:
            return dotted(*(["plugins", *plugin] if plugin else []), self.name)
        partition = ["partitions", self.partition] if self.partition else []
        return dotted("queues", self.queue, *plugin, *partition, self.name)


@attrs.frozen(eq=False)
class Reason:
    """A stable `code`, a sentence with the numbers that decided, and the `settings` behind them.

    `str()` fills `facts` into the `{braces}` of `template`, so a reason that nobody reads costs little.
    The most telling setting comes first.
    """

    code: str
    template: str
    facts: Mapping[str, Any] = EMPTY
    settings: tuple[Setting, ...] = ()

    def __str__(self) -> str:
        if not self.facts:
            return self.template
        try:
            return self.template.format_map(_Facts(self.facts))
        except (ValueError, TypeError, LookupError, AttributeError):
            # A slip in a template is found only after the round, when it must not hide the decision.
            return self.template

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Reason):
            return NotImplemented
        return (self.code, str(self), tuple(self.settings)) == (other.code, str(other), tuple(other.settings))

    def __hash__(self) -> int:
        return hash(self.code)


class _Facts(dict[str, object]):
    def __getitem__(self, name: str) -> object:
        fact = self.get(name, f"{{{name}}}")
        return _Figure(fact) if type(fact) is float else fact


class _Figure(float):
    def __format__(self, spec: str) -> str:
        return super().__format__(spec or ".12g")
