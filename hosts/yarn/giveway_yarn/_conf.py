"""What reading a configuration gives, whichever scheduler it is for."""

from collections.abc import Callable, Sequence
from typing import Any

import attrs

from giveway import Setting
from giveway_yarn._spelling import Override, Value

MAX_DEPTH = 30  # the engine takes 32 levels, which must hold root and a made leaf too


@attrs.frozen
class Conf:
    """A Hadoop configuration in giveway's terms.

    Attributes:
        policy: What `Engine.from_plain` takes. A policy file could hold the same.
        warnings: Sentences for the operator, each naming its file.
    """

    policy: dict[str, Any]
    warnings: tuple[str, ...]
    _keys: Callable[[Setting], Sequence[str]] = attrs.field(repr=False, eq=False)
    _override: Callable[[Setting, Value], Override | None] = attrs.field(repr=False, eq=False)

    def keys(self, setting: Setting) -> Sequence[str]:
        """Hadoop's full keys behind a setting, the most telling first; none if Hadoop has no such choice."""
        return self._keys(setting)

    def override(self, setting: Setting, value: Value) -> tuple[str, str] | None:
        """The key and text that, as an override, give a setting this value; None if no single key can.

        The value is as in a policy. The text is in Hadoop's units and sense.
        """
        return self._override(setting, value)
