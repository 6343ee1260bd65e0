"""A policy made from Slurm's own shares."""

from collections import Counter
from typing import Any

from giveway_slurm._mapping.queues import path_of
from giveway_slurm._objects.view import View

GRACE = 120


def policy_from_shares(view: View) -> dict[str, Any] | None:
    """Return a policy with a queue for each account, weighted by its share, or None without accounting."""
    accounts = view.accounts
    if not accounts.accounts:
        return None
    weights = {
        path_of(name, accounts): each.share for name, each in accounts.accounts.items() if name != "root"
    }
    # The users of an account that has children compete with those.
    beside = Counter[str]()
    for each in accounts.users.values():
        if each.account in accounts.parents or each.account == "root":
            beside[f"{path_of(each.account, accounts)}.default"] += each.share
    queues = {name: {"weight": weight} for name, weight in sorted({**beside, **weights}.items())}
    has_gpus = any(node.capacity.get("gpu") for node in view.nodes.values())
    return {
        "grace": GRACE,
        "dimensions": ["gpu"] if has_gpus else ["cpu"],
        "plugins": {"fair": {}, "leastloss": {}},
        "queues": {**queues, "root.**": {}},  # or an account that is added later would never give way
    }
