"""An engine from a policy file or from Hadoop's configuration, perhaps with some settings changed."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs
import click

from giveway import Cluster, Engine, Setting
from giveway_cli._errors import naming_its_source, reading, warn
from giveway_cli._inputs.files import read_toml
from giveway_cli._inputs.overrides import overridden

if TYPE_CHECKING:
    from giveway_yarn import Conf

Changes = Mapping[str, str]


@attrs.frozen(kw_only=True)
class Policy:
    """An engine, and how to speak of its settings to the user who wrote them."""

    engine: Engine
    name_setting: Callable[[Setting], Iterable[str]]
    """The keys under which the user would write a setting."""
    native: bool
    """Whether values are written as the engine has them. Hadoop's keys have other units and senses."""
    change_for: Callable[[Setting, Any], tuple[str, str] | None]
    """The key and the text for `--set` that give a setting a value, if one key can."""
    changed: Callable[[Changes], "Policy"]
    """The same policy with these values of `--set`."""
    caveats: Callable[[Cluster], Sequence[str]]
    """Where the real scheduler would act otherwise on a cluster."""


def load_policy(policy_file: Path | None, yarn_conf: Path | None, changes: Changes | None = None) -> Policy:
    if policy_file and not yarn_conf:
        policy = read_toml(policy_file, _from_plain)
        return policy.changed(changes) if changes else policy
    if yarn_conf and not policy_file:
        return _from_hadoop(yarn_conf, changes or {}, read_hadoop(yarn_conf, changes))
    raise click.UsageError("Give either --policy FILE or --yarn-conf DIR.")


def read_hadoop(folder: Path, changes: Changes | None = None) -> "Conf":
    conf = _read_quietly(folder, changes or {})
    for warning in conf.warnings:
        warn(warning)
    return conf


def _read_quietly(folder: Path, changes: Changes) -> "Conf":
    from giveway_yarn import read_conf

    with naming_its_source():
        return read_conf(folder, changes)


def _from_plain(plain: Mapping[str, Any]) -> Policy:
    def changed(changes: Changes) -> Policy:
        with reading("--set"):
            return _from_plain(overridden(plain, changes))

    return Policy(
        engine=Engine.from_plain(plain),
        name_setting=lambda setting: [str(setting)],
        native=True,
        change_for=_as_change,
        changed=changed,
        caveats=lambda cluster: (),
    )


def _as_change(setting: Setting, value: Any) -> tuple[str, str]:
    if isinstance(value, Mapping):
        return str(setting), "{" + ", ".join(f"{json.dumps(name)} = {value[name]}" for name in value) + "}"
    return str(setting), json.dumps(value)


def _from_hadoop(folder: Path, changes: Changes, conf: "Conf") -> Policy:
    def changed(more: Changes) -> Policy:
        both = {**changes, **more}
        return _from_hadoop(folder, both, _read_quietly(folder, both))

    with reading(folder):
        engine = Engine.from_plain(conf.policy)
    return Policy(
        engine=engine,
        name_setting=conf.keys_for,
        native=False,
        change_for=conf.override_for,
        changed=changed,
        caveats=conf.caveats,
    )
