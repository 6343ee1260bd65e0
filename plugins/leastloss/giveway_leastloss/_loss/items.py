"""The units that the search chooses among, and the order in which the rules allow a set of them."""

from collections import defaultdict
from collections.abc import Sequence

import attrs

from giveway import Container, Resource
from giveway.plugin import Round, Trial
from giveway_leastloss._loss.costs import Costs


@attrs.frozen(eq=False)
class Item:
    """One container, or a whole gang, that the search may choose.

    Attributes:
        frees: The room that it frees on the node being searched.
        master: It includes a master, so it costs the whole app, and the app's other items cost nothing more.
        spare: How many single containers of its app may be chosen without breaking up the gang.
        whole: It is a whole gang, so no other item of its app may be chosen with it.
    """

    app: str
    containers: Sequence[Container]
    frees: Resource
    cost: float
    master: bool
    spare: float
    whole: bool = False


def items_on(round: Round, trial: Trial, costs: Costs, candidates: Sequence[Container]) -> list[Item]:
    """Return the items that a node's candidates make up."""
    by_app = defaultdict(list)
    for container in candidates:
        by_app[container.app].append(container)

    items = []
    for app, here in by_app.items():
        spare = len(here)
        gang = round.cluster.apps[app].gang
        if gang > 1:
            everywhere = round.cluster.containers_of(app)
            members = [
                c for c in everywhere if not c.reserved and c.stopping is None and c not in trial.taken
            ]
            members.sort(key=lambda container: (costs.share(container.size), container.id))
            spare = len(members) - gang
            if spare < len(here):
                frees = Resource.sum(container.size for container in here)
                cost, has_master = costs.of_all(members, trial.taken), any(c.master for c in members)
                items.append(Item(app, members, frees, cost, has_master, 0, whole=True))
        if spare > 0:
            items += [Item(app, [c], c.size, costs.of_all([c], trial.taken), c.master, spare) for c in here]
    return items


def try_in_order(trial: Trial, items: Sequence[Item]) -> Trial | None:
    """Return a branch with these items added in this order, if the rules allow that."""
    branch = trial.branch()
    for item in items:
        for container in item.containers:
            if container not in branch.taken and branch.add(container):
                return None
    return branch


def try_in_any_order(trial: Trial, items: Sequence[Item]) -> Trial | int:
    """Return a branch with all the items added, or else how many of the first cannot go together.

    A floor lets its last victim overshoot, so the order matters. When an item is refused, each earlier one is
    tried in the last position.
    """
    if at_once := try_in_order(trial, items):
        return at_once
    order, branch = list[Item](), trial
    for count, item in enumerate(items, 1):
        if longer := try_in_order(branch, [item]):
            order, branch = [*order, item], longer
            continue
        for at, last in enumerate(order):
            swapped = [*order[:at], *order[at + 1 :], item, last]
            if longer := try_in_order(trial, swapped):
                order, branch = swapped, longer
                break
        else:
            return count
    return branch
