"""`giveway yarn convert`: Hadoop's configuration as a policy file."""

from pathlib import Path

import click

from giveway_cli._options import PATH
from giveway_cli._streams import echo


@click.command()
@click.argument("conf", metavar="DIR", type=PATH)
def convert(*, conf: Path) -> None:
    """Print Hadoop's configuration as a policy file.

    With that file, --policy decides as --yarn-conf DIR does.
    """
    from giveway import Engine
    from giveway_cli._errors import reading
    from giveway_cli._inputs.policy import read_hadoop
    from giveway_cli._output.policy_toml import as_toml

    policy = read_hadoop(conf).policy
    with reading(conf):
        Engine.from_plain(policy)  # print nothing that --policy would refuse
    echo(as_toml(policy).removesuffix("\n").encode())  # TOML is UTF-8 whatever the terminal is
