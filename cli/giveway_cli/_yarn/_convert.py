"""`giveway yarn convert`: Hadoop's configuration as a policy file."""

from pathlib import Path

import click

from .._options import PATH


@click.command()
@click.argument("conf", metavar="DIR", type=PATH)
def convert(*, conf: Path) -> None:
    """Print Hadoop's configuration as a policy file.

    With that file, --policy decides as --yarn-conf DIR does.
    """
    from giveway import Engine

    from .._errors import reading
    from .._policy import read_hadoop
    from ._policy_toml import as_toml

    policy = read_hadoop(conf).policy
    with reading(conf):
        Engine.from_plain(policy)  # print nothing that --policy would refuse
    click.echo(as_toml(policy).encode(), nl=False)  # TOML is UTF-8 whatever the terminal is
