"""`read_conf` and its result, which is the same for both schedulers."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs

from giveway import Cluster, Engine, Setting
from giveway_yarn._common.format_value import Value
from giveway_yarn._conversion import Conversion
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
    _conversion: Conversion = attrs.field(repr=False, eq=False)

    def keys_for(self, setting: Setting) -> Sequence[str]:
        """Return Hadoop's keys for a setting, the most relevant first, or none if it has no such choice."""
        return self._conversion.keys_for(setting)

    def override_for(self, setting: Setting, value: Value) -> tuple[str, str] | None:
        """Return the key and the text of an override that gives a setting this value.

        The value is as in a policy, and the text is in Hadoop's units. The result is None if no single key
        can do it.
        """
        return self._conversion.override_for(setting, value)

    def caveats(self, cluster: Cluster) -> Sequence[str]:
        """Return sentences on where Hadoop may act differently on this cluster.

        They cover the defects of Hadoop that giveway corrects, and the features that giveway lacks.

        Raises:
            InputError: If the cluster does not suit the configuration.
        """
        if not cluster.asking or not cluster.containers:
            return []
        return list(self._conversion.caveats(cluster, Engine.from_plain(self.policy).queues(cluster, 0)))


def read_conf(path: Path | str, overrides: Mapping[str, str] = {}) -> Conf:
    """Read a ResourceManager's configuration: a folder with `yarn-site.xml`, or one file and those beside it.

    `overrides` are Hadoop's keys. They replace even final values in the files, and an empty text unsets one.
    In an allocation file, `root.a.weight` is a queue's element, and a bare name is a top-level one.

    Raises:
        InputError: With the file, the line or key, and the cause.
    """
    conversion = read(Path(path), overrides)
    return Conf(policy=conversion.policy, warnings=tuple(map(str, conversion.remarks)), conversion=conversion)
