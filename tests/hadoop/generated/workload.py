"""Fills a draft so that some of its leaves have a reason to preempt."""

from typing import NamedTuple

from generated.draft import GIB


class Roles(NamedTuple):
    """Starved leaves use little and want much. Greedy ones take all that is left. The others are content."""

    starved: list
    greedy: list


def random_roles(draft):
    leaves = draft.rng.sample(draft.leaves, len(draft.leaves))
    count = draft.rng.randint(1, len(leaves) // 2)
    return Roles(leaves[:count], leaves[count : draft.rng.randint(count + 1, len(leaves))])


def add_apps(draft, fewest, most):
    for leaf in draft.leaves:
        for _ in range(draft.rng.randint(fewest, most)):
            draft.add_app(leaf)


def load(draft, roles, partition="", slack=0):
    """Give each leaf the containers and requests of its role."""
    uniform = draft.rng.uniform
    for leaf in draft.leaves:
        apps, guarantee = draft.running(leaf), draft.guarantee(leaf, partition)
        if leaf in roles.starved:
            fill(draft, apps, guarantee * uniform(0, 0.6), partition, slack)
            asks = True
        elif leaf in roles.greedy:
            asks = draft.chance(0.5)
        else:
            fill(draft, apps, guarantee * uniform(0.3, 1), partition, slack)
            asks = draft.chance(0.15)
        if guarantee and asks:
            ask_for_share(draft, apps, guarantee * uniform(0.3, 1.6), partition)
    admitted = [leaf for leaf in roles.greedy if draft.guarantee(leaf, partition)]
    fill(draft, draft.running(*admitted), 1, partition, slack)


def fill(draft, apps, share, on="", slack=0, **fields):
    """Start workers for some apps, unevenly, until they hold a share of the partition `on` or none fits."""
    rng = draft.rng
    weights = {app["id"]: rng.uniform(0.2, 1) for app in apps}
    growing, started = list(apps), []
    while growing:
        [app] = rng.choices(growing, [weights[each["id"]] for each in growing])
        amount, priority = draft.worker_size[app["id"]], 0
        if weights[app["id"]] > 0.75 and draft.chance(0.3):
            amount, priority = amount | {"memory": amount["memory"] + GIB}, rng.choice([1, 5])
        is_within = draft.share([*started, amount], on) <= share
        if is_within and draft.start(app, amount, on, slack, priority=priority, **fields):
            started.append(amount)
        else:
            growing.remove(app)


def ask_for_share(draft, apps, share, partition=""):
    """Let some apps ask for workers that come to about a share of the partition together."""
    for app in apps:
        amount = draft.worker_size[app["id"]]
        count = round(share / len(apps) / draft.share([amount], partition))
        draft.ask(app, amount, max(count, 1), partition=partition)


def reserve_nodes(draft, leaves):
    """Let apps of some leaves reserve up to three nodes for large containers."""
    rng = draft.rng
    if apps := draft.running(*leaves):
        for _ in range(rng.randint(1, 3)):
            amount = {"memory": rng.choice([6, 8, 10, 12]) * GIB, "vcores": 1}
            draft.reserve(rng.choice(apps), amount, age=rng.choice([20, 100, 300, 500, 900]))
