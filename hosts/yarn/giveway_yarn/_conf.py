"""What reading a configuration gives, whichever scheduler it is for."""

from collections.abc import Callable, Sequence
from typing import Any

import attrs

from giveway import Setting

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

    def keys(self, setting: Setting) -> Sequence[str]:
        """Hadoop's full keys behind a setting, the most telling first; none if Hadoop has no such choice."""
        return self._keys(setting)
