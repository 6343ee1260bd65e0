"""`giveway plugins`: what is installed."""

from typing import Any

import click

from giveway_cli._options import json_option
from giveway_cli._streams import echo_json


@click.command()
@json_option
def plugins(*, as_json: bool) -> None:
    """List the installed plugins and their settings."""
    rows = _describe_installed()
    if as_json:
        echo_json({"plugins": rows})
    else:
        from giveway_cli._commands.plugins._view import show_plugins

        show_plugins(rows)


def _describe_installed() -> list[dict[str, Any]]:
    from giveway import PluginError
    from giveway.plugin import installed_plugins

    rows = []
    for plugin in installed_plugins():
        row: dict[str, Any] = {
            "name": plugin.name,
            "distribution": plugin.distribution,
            "version": plugin.version,
        }
        try:
            about = plugin.describe()
        except PluginError as error:
            row["error"] = str(error)
        else:
            settings = [
                {field: getattr(setting, field) for field in ("name", "type", "default", "help", "scope")}
                for setting in about.settings
            ]
            row.update(summary=about.summary, hooks=list(about.hooks), settings=settings)
        rows.append(row)
    return rows
