"""The reason of a start, as JSON has it."""

from typing import Any

from giveway import Reason
from giveway_cli._inputs.policy import Policy


def plain_reason(policy: Policy, reason: Reason | None) -> dict[str, Any]:
    """Return the fields that explain a row, as those of a victim do. Most starts have none."""
    if reason is None:
        return {}
    keys = dict.fromkeys(key for setting in reason.settings for key in policy.name_setting(setting))
    return {"code": reason.code, "reason": str(reason), "settings": list(keys)}
