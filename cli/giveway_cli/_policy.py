"""An engine from a policy file or from Hadoop's configuration."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import click

from giveway import Engine, InputError, Setting

from ._errors import BadInput, reading, warn
from ._files import read_toml

if TYPE_CHECKING:
    from giveway_yarn import Conf


class Policy(NamedTuple):
    engine: Engine
    name_setting: Callable[[Setting], Iterable[str]]
    """The keys under which the user would write a setting."""
    native: bool
    """Whether values are written as the engine has them. Hadoop's keys have other units and senses."""


def load_policy(policy_file: Path | None, yarn_conf: Path | None) -> Policy:
    if policy_file and not yarn_conf:
        return Policy(read_toml(policy_file, Engine.from_plain), lambda setting: [str(setting)], native=True)
    if yarn_conf and not policy_file:
        return _from_hadoop(yarn_conf)
    raise click.UsageError("Give either --policy FILE or --yarn-conf DIR.")


def read_hadoop(folder: Path) -> "Conf":
    from giveway_yarn import read_conf

    try:
        conf = read_conf(folder)
    except InputError as error:  # it names the file within the folder
        raise BadInput(str(error)) from error
    for warning in conf.warnings:
        warn(warning)
    return conf


def _from_hadoop(folder: Path) -> Policy:
    conf = read_hadoop(folder)
    with reading(folder):
        return Policy(Engine.from_plain(conf.policy), conf.keys, native=False)
