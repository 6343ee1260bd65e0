"""An engine from a policy file or from Hadoop's configuration, perhaps with some settings changed."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs
import click

from giveway import Cluster, Engine, Setting, Snapshot, State
from giveway_cli._errors import as_bad_input, reading
from giveway_cli._inputs.files import read_toml
from giveway_cli._inputs.overrides import overridden
from giveway_cli._streams import warn

if TYPE_CHECKING:
    from giveway_yarn import Conf

Changes = Mapping[str, str]


@attrs.frozen(kw_only=True)
class Policy:
    """An engine, and the way in which the user writes its settings."""

    engine: Engine
    source: Path
    """The policy file, or the folder of Hadoop's configuration."""
    name_setting: Callable[[Setting], Iterable[str]]
    """The keys under which the user would write a setting."""
    is_policy_file: bool
    """Whether values are written as the engine has them. Hadoop's keys have other units and senses."""
    name_change: Callable[[Setting, Any], tuple[str, str] | None] | None = None
    """The key and the text for `--set` that give a setting a value, where they are not the policy file's."""
    engine_with: Callable[[Changes], Engine]
    """The engine with these further values of `--set`. It raises `InputError` if they are refused."""
    caveats: Callable[[Cluster], Sequence[str]] = lambda cluster: ()
    """Where the real scheduler would act otherwise on a cluster."""


def load_policy(policy_file: Path | None, yarn_conf: Path | None, changes: Changes | None = None) -> Policy:
    """Load the policy of `--policy` or of `--yarn-conf`, with the changes of `--set`."""
    if policy_file and not yarn_conf:
        return _load_policy_file(policy_file, changes or {})
    if yarn_conf and not policy_file:
        return _load_hadoop(yarn_conf, changes or {})
    raise click.UsageError("Give either --policy FILE or --yarn-conf DIR.")


def warn_of_remarks(policies: Iterable[Policy], snapshot: Snapshot, state: State | None = None) -> None:
    """Print what the policies say in vain on a cluster, each line once and with the key to look at."""
    lines = []
    for policy in policies:
        for remark in policy.engine.remarks(snapshot.cluster, snapshot.now, state):
            keys = [key for setting in remark.settings for key in policy.name_setting(setting)]
            hint = f" (see {keys[0]})" if keys else ""
            lines.append(f"{policy.source}: {remark}{hint}")
    for line in dict.fromkeys(lines):
        warn(line)


def read_hadoop(folder: Path, changes: Changes | None = None) -> "Conf":
    """Read Hadoop's configuration, and print its warnings."""
    from giveway_yarn import read_conf

    with as_bad_input():
        conf = read_conf(folder, changes or {})
    for warning in conf.warnings:
        warn(warning)
    return conf


def _load_policy_file(path: Path, changes: Changes) -> Policy:
    plain = read_toml(path, dict)
    with reading(path):  # first without the changes, so that a fault of the file is not blamed on --set
        engine = Engine.from_plain(plain)
    if changes:
        with reading("--set"):
            plain = overridden(plain, changes)
            engine = Engine.from_plain(plain)
    return Policy(
        engine=engine,
        source=path,
        name_setting=lambda setting: [str(setting)],
        is_policy_file=True,
        engine_with=lambda more: Engine.from_plain(overridden(plain, more)),
    )


def _load_hadoop(folder: Path, changes: Changes) -> Policy:
    from giveway_yarn import read_conf

    conf = read_hadoop(folder, changes)
    with reading(folder):
        engine = Engine.from_plain(conf.policy)
    return Policy(
        engine=engine,
        source=folder,
        name_setting=conf.keys_for,
        is_policy_file=False,
        name_change=conf.override_for,
        engine_with=lambda more: Engine.from_plain(read_conf(folder, {**changes, **more}).policy),
        caveats=conf.caveats,
    )
