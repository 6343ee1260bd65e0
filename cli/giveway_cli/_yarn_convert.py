"""`giveway yarn convert`: Hadoop's configuration as a policy file."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import click

from ._options import PATH


@click.command()
@click.argument("conf", metavar="DIR", type=PATH)
def convert(*, conf: Path) -> None:
    """Print Hadoop's configuration as a policy file.

    With that file, --policy decides as --yarn-conf DIR does.
    """
    from giveway import Engine

    from ._errors import reading
    from ._policy import read_hadoop

    policy = read_hadoop(conf).policy
    with reading(conf):
        Engine.from_plain(policy)  # print nothing that --policy would refuse
    click.echo("\n".join(_sections(policy)).encode(), nl=False)  # TOML is UTF-8 whatever the terminal is


def _sections(policy: Mapping[str, Any]) -> Iterator[str]:
    """A table for each plugin and each queue. Left alone, tomli-w would give every amount one too."""
    import tomli_w

    groups = ("plugins", "queues")
    yield _lines({name: value for name, value in policy.items() if name not in groups})
    for group in groups:
        for name, table in policy[group].items():
            yield tomli_w.dumps({group: {name: {}}}) + _lines(table)


def _lines(table: Mapping[str, Any]) -> str:
    return "".join(f"{_pair(name, value)}\n" for name, value in table.items())


def _pair(name: str, value: object) -> str:
    import tomli_w

    key = tomli_w.dumps({name: 0}).removesuffix(" = 0\n")
    if isinstance(value, Mapping):
        pairs = ", ".join(_pair(*item) for item in value.items())
        return f"{key} = {{ {pairs} }}" if pairs else f"{key} = {{}}"
    if isinstance(value, list):
        return f"{key} = [{', '.join(_pair('_', item).removeprefix('_ = ') for item in value)}]"
    return tomli_w.dumps({name: value}).removesuffix("\n")
