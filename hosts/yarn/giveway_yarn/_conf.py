"""A configuration as its user sees it, whichever scheduler it is for."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs

from giveway import Cluster, Engine, Setting
from giveway_yarn._common.format_value import Value
from giveway_yarn._conversion import Reading
from giveway_yarn._detect import read


@attrs.frozen(kw_only=True)
class Conf:
    """A Hadoop configuration in giveway's terms. `read_conf` makes one.

    Attributes:
        policy: What `Engine.from_plain` takes. A policy file could hold the same.
        warnings: Sentences for the operator, each naming its file.
    """

    policy: dict[str, Any]
    warnings: tuple[str, ...]
    _reading: Reading = attrs.field(repr=False, eq=False)

    def keys_for(self, setting: Setting) -> Sequence[str]:
        """Hadoop's full keys behind a setting, the most telling first; none if Hadoop has no such choice."""
        return self._reading.keys_for(setting)

    def override_for(self, setting: Setting, value: Value) -> tuple[str, str] | None:
        """The key and text that, as an override, give a setting this value; None if no single key can.

        The value is as in a policy. The text is in Hadoop's units and sense.
        """
        return self._reading.override_for(setting, value)

    def caveats(self, cluster: Cluster) -> Sequence[str]:
        """Say which of Hadoop's defects that we mend, or features that we lack, may bear on this cluster.

        Raises:
            InputError: If the cluster does not suit the configuration.
        """
        if not cluster.asking or not cluster.containers:
            return []
        return list(self._reading.caveats(cluster, Engine.from_plain(self.policy).queues(cluster, 0)))


def read_conf(path: Path | str, overrides: Mapping[str, str] = {}) -> Conf:
    """Read a ResourceManager's configuration: a folder with `yarn-site.xml`, or one file and those beside it.

    `overrides` are Hadoop's keys, laid over the files, even over what is final; an empty text unsets one.
    In an allocation file, `root.a.weight` is a queue's element, and a bare name is a top-level one.

    Raises:
        InputError: With the file, the line or key, and the cause.
    """
    reading = read(Path(path), overrides)
    return Conf(policy=reading.policy, warnings=tuple(map(str, reading.remarks)), reading=reading)
