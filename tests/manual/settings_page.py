"""Prints docs/settings.md, from the classes of the plugins."""

import json

from giveway.plugin import installed_plugins

PAGES = {
    "capacity": "capacity.md",
    "fair": "fair.md",
    "leastloss": "victims.md#leastloss",
    "newest": "victims.md#newest",
    "fifo": "capacity.md#fifo",
    "min-runtime": "victims.md#guards",
    "budget": "victims.md#guards",
    "protect": "victims.md#guards",
    "decay": "decay.md",
    "topology": "topology.md",
    "backfill": "backfill.md",
}
SCOPES = {"plugin": "", "queue": "yes", "subtree": "inherited"}
HEAD = """\
<!-- Made by tests/manual/settings_page.py. To change it, change the plugin's class. -->

# Settings

A setting goes in its plugin's table of the [policy file](files.md#policy-file). Where "Per queue" says so,
it can also be written for one queue, and an inherited one then holds for the queues below. `giveway plugins`
prints the same for whatever is installed.
"""


def row(setting):
    default = "none" if setting.default in (None, {}, []) else f"`{json.dumps(setting.default)}`"
    return f"| `{setting.name}` | {setting.type} | {default} | {SCOPES[setting.scope]} | {setting.help} |"


def section(name, about):
    table = ["| Setting | Type | Default | Per queue | Meaning |", "|---|---|---|---|---|"]
    lines = [*table, *map(row, about.settings)] if about.settings else ["It has no settings."]
    return "\n".join([f"## [`{name}`]({PAGES[name]})", "", about.summary, "", *lines, ""])


def settings_page():
    ours = {plugin.name: plugin for plugin in installed_plugins()}
    return "\n".join([HEAD, *(section(name, ours[name].describe()) for name in PAGES)])


if __name__ == "__main__":
    print(settings_page(), end="")
