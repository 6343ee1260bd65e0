"""The text that `giveway plugins` prints."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from giveway_cli._output.page import Page

SCOPES = {"plugin": "", "subtree": "; also per queue, inherited", "queue": "; also per queue"}


def show_plugins(rows: Sequence[Mapping[str, Any]]) -> None:
    """Print each plugin with its hooks, and each setting as a line of a policy file."""
    page = Page()
    for row in rows:
        page.heading(f"{row['name']} ({row['distribution']} {row['version']})")
        if "error" in row:
            page.paragraph(row["error"], indent=2, style="red")
            continue
        page.paragraph(row["summary"], indent=2)
        page.paragraph(f"Hooks: {', '.join(row['hooks'])}", indent=2, style="dim")
        for setting in row["settings"]:
            default = "" if setting["default"] is None else f" = {json.dumps(setting['default'])}"
            kind = f"({setting['type']}{SCOPES[setting['scope']]})"
            page.paragraph(f"{setting['name']}{default}  {kind}", indent=2, hang=4, style="cyan")
            page.paragraph(setting["help"], indent=6)
    if not rows:
        page.paragraph("No plugin is installed.")
    page.show()
