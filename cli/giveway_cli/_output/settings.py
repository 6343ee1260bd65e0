"""The settings behind a reason, under the keys that the user would write."""

import json
from collections.abc import Iterable

from giveway import Setting
from giveway_cli._inputs.policy import Policy
from giveway_cli._output.page import Page

MAX_SETTINGS = 3


def add_settings(page: Page, policy: Policy, settings: Iterable[Setting], *, indent: int) -> None:
    """Add a line with the settings' keys, and with any values that are worth trying."""
    hints: dict[str, str] = {}
    for setting in settings:
        advise = policy.is_policy_file and setting.worth_trying is not None
        for key in policy.name_setting(setting):
            hints.setdefault(key, f"{key} (try {json.dumps(setting.worth_trying)})" if advise else key)
    if hints:
        keys = page.join_folded(list(hints.values()), MAX_SETTINGS)
        page.paragraph(f"Settings: {keys}", indent=indent, hang=2, style="cyan")
