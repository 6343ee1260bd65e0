"""The families of cases. Each is a function that fills an empty draft, to try one of Hadoop's features."""

import random

from generated.draft import BUDGET, CAPACITY, DAMPING, DEAD_ZONE, GIB, PREEMPTION, USERS, Draft, size
from generated.workload import Roles, add_apps, ask_for_share, fill, load, random_roles, reserve_nodes

BALANCE = PREEMPTION + "preemption-to-balance-queue-after-satisfied."
INTRA_QUEUE = PREEMPTION + "intra-queue-preemption."
PRIORITY = CAPACITY + "ordering-policy.priority-utilization.underutilized-preemption."
RESERVED = PREEMPTION + "select_based_on_reserved_containers"
STEP = "yarn.scheduler.minimum-allocation-mb"


def _idle(draft, nodes, depth, width, apps):
    """Add nodes, queues and apps with nothing but their masters. A pair is a range of counts."""
    draft.add_nodes(draft.rng.randint(*nodes))
    draft.add_tree(depth, width)
    add_apps(draft, *apps)
    return random_roles(draft)


def _busy(draft, nodes=(5, 8), depth=None, apps=(1, 2), slack=0):
    depth = depth or draft.rng.choice([1, 1, 2])
    roles = _idle(draft, nodes, depth, (2, 5) if depth == 1 else (2, 3), apps)
    load(draft, roles, slack=slack)
    return roles


def _fragmented(draft):
    """Leave every node a little room, so that large requests can only reserve."""
    rng = draft.rng
    draft.site |= {DAMPING: rng.choice([1.0, 0.5, 0.2]), BUDGET: rng.choice([1.0, 1.0, 0.1])}
    return _busy(draft, nodes=(7, 11), slack=rng.choice([1, 2, 3]) * GIB)


def one_node(draft):
    """A hundred equal containers fill one node."""
    rng = draft.rng
    unit = {"memory": rng.choice([1, GIB]), "vcores": 1}
    draft.site |= {STEP: unit["memory"], BALANCE + "enabled": draft.chance(0.5), DEAD_ZONE: 0.1}
    draft.add_node({"memory": 100 * unit["memory"], "vcores": 100})
    draft.add_queues("root", "abcd"[: rng.randint(2, 4)])
    for leaf, used in zip(draft.leaves, draft.percentages(len(draft.leaves)), strict=True):
        draft.set(leaf, "user-limit-factor", 100)
        app = draft.add_app(leaf, USERS[0], master=False)
        for _ in range(int(used)):
            draft.start(app, unit)
        for user in USERS[1 : rng.randint(1, 3)]:
            draft.ask(draft.add_app(leaf, user, master=False), unit, rng.randint(1, 30))


def flat(draft):
    _busy(draft, nodes=(4, 9), depth=1, apps=(1, 3), slack=draft.rng.choice([0, 0, 0, 2 * GIB]))
    draft.site[STEP] = draft.rng.choice([GIB, GIB, 512, 256])


def nested(draft):
    _busy(draft, nodes=(6, 9), depth=draft.rng.choice([2, 2, 3]))


def drf(draft):
    _busy(draft, nodes=(5, 9))
    draft.site[PREEMPTION + "conservative-drf"] = draft.chance(0.3)


def maximums(draft):
    """Some are below the queue's usage, as after a change of configuration."""
    _busy(draft)
    for queue in draft.queues:
        if draft.chance(0.6):
            percent = draft.percent[queue, ""] + draft.rng.choice([0, 5, 10, 20, 30])
            draft.set(queue, "maximum-capacity", min(percent, 100))


def zero_guarantee(draft):
    greedy = draft.rng.choice(_busy(draft).greedy)
    sibling = draft.rng.choice([each for each in draft.children[greedy.rpartition(".")[0]] if each != greedy])
    draft.set(sibling, "capacity", draft.percent[greedy, ""] + draft.percent[sibling, ""])
    draft.set(greedy, "capacity", 0)


def disabled(draft):
    """Preemption is off for a greedy leaf, or for its parent, of which one child may turn it on again."""
    greedy = draft.rng.choice(_busy(draft).greedy)
    queue = draft.rng.choice([greedy, greedy.rpartition(".")[0]])
    draft.set(queue, "disable_preemption", True)
    if queue != greedy and draft.chance(0.6):
        draft.set(draft.rng.choice(draft.children[queue]), "disable_preemption", False)


def weights(draft):
    _busy(draft)
    for queue in draft.queues:
        weight = round(draft.percent[queue, ""] / draft.rng.choice([4, 5, 6]))
        draft.set(queue, "capacity", f"{max(weight, 1)}w")


def amounts(draft):
    """Capacities are absolute, and the cluster may have grown or shrunk since they were written."""
    _busy(draft)
    scale = draft.rng.choice([0.8, 1, 1, 1.5])
    for queue in draft.queues:
        part = scale * draft.guarantee(queue)
        memory, vcores = int(draft.total("memory") * part / GIB) * GIB, int(draft.total("vcores") * part)
        draft.set(queue, "capacity", f"[memory={memory},vcores={vcores}]")
        if queue in draft.leaves and draft.chance(0.25):
            draft.set(queue, "maximum-capacity", f"[memory={2 * memory},vcores={2 * vcores}]")


def throttles(draft):
    """One throttle is set, or all are, or all have Hadoop's defaults."""
    _busy(draft, nodes=(6, 10), apps=(1, 3))
    rng = draft.rng
    values = {
        BUDGET: [0.02, 0.05, 0.1, 0.15],
        DAMPING: [0.1, 0.2, 0.3, 0.5, 0.7],
        DEAD_ZONE: [0.1, 0.25, 0.5, 1.0],
    }
    if keys := rng.choice([[BUDGET], [DAMPING], [DEAD_ZONE], list(values), []]):
        draft.site |= {key: rng.choice(values[key]) for key in keys}
    else:
        draft.site = {key: value for key, value in draft.site.items() if key not in values}
    if draft.chance(0.3):
        draft.site[PREEMPTION + "max_wait_before_kill"] = rng.choice([5000, 30000, 120000])


def masters(draft):
    """Greedy leaves have many small apps, which were let in while the cluster was empty."""
    roles = _idle(draft, nodes=(2, 4), depth=1, width=(2, 3), apps=(1, 1))
    for leaf in draft.leaves:
        draft.set(leaf, "maximum-am-resource-percent", draft.rng.choice([0.1, 0.3, 0.5, 0.8, 1.0]))
    for leaf in roles.greedy:
        share = draft.guarantee(leaf) * draft.rng.uniform(0.5, 1.6)
        for _ in range(int(share / draft.share([size(1.4)]))):
            draft.add_app(leaf)
    load(draft, roles)


def inactive_apps(draft):
    """All that starved leaves ask for is more masters than they may have."""
    rng = draft.rng
    for leaf in _busy(draft, depth=1, apps=(1, 1)).starved:
        draft.set(leaf, "maximum-am-resource-percent", rng.choice([0.1, 0.2, 0.3, 0.5]))
        draft.set(leaf, "maximum-capacity", draft.percent[leaf, ""])
        for app in draft.running(leaf):
            app["requests"].clear()
        amount = size(rng.choice([2, 3, 4]))
        for _ in range(rng.randint(3, 8)):
            draft.ask(draft.add_app(leaf, master=False), amount, 1, master=True)


def user_limits(draft):
    rng = draft.rng
    for leaf in _busy(draft, depth=1, apps=(2, 4)).starved:
        if draft.chance(0.3):
            draft.set(leaf, "user-limit-factor", rng.choice([0.2, 0.25, 0.3, 0.5, 0.75, 1]))
            continue
        draft.set(leaf, "minimum-user-limit-percent", rng.choice([10, 20, 25, 33, 50]))
        for user in rng.sample(USERS, rng.choice([0, 2])):
            draft.set(leaf, f"user-settings.{user}.weight", rng.choice([0.5, 0.75, 1.5, 2]))


def app_order(draft):
    _busy(draft, depth=1, apps=(2, 4))
    for leaf in draft.leaves:
        draft.set(leaf, "ordering-policy", draft.rng.choice(["fifo", "fair"]))
    for app in draft.apps:
        app["priority"] = draft.rng.randint(0, 3)


def partitions(draft):
    """One or two labels, each of them exclusive or shared."""
    rng = draft.rng
    roles = _idle(draft, nodes=(2, 4), depth=rng.choice([1, 1, 2]), width=(2, 4), apps=(1, 2))
    load(draft, roles)
    labels = ["big", "fast"][: rng.choice([1, 1, 2])]
    for label in labels:
        draft.add_nodes(rng.randint(2, 4), label)
        _divide_partition(draft, label)
        if draft.chance(0.5):
            draft.shared_partitions.append(label)
            borrowers = draft.running(*rng.sample(draft.leaves, rng.randint(1, 2)))
            fill(draft, borrowers, rng.uniform(0.2, 0.7), label, partition="")
        starved = [leaf for leaf in draft.leaves if draft.chance(0.4)]
        load(draft, Roles(starved, [leaf for leaf in draft.leaves if leaf not in starved]), label)
    for queue in draft.queues:
        accessible = [label for label in labels if (queue, label) in draft.percent]
        draft.set(
            queue, "accessible-node-labels", ",".join(accessible) or " "
        )  # an empty value would inherit


def _divide_partition(draft, label):
    """Give a part of a partition to at least two children of each queue that has one."""
    key = f"accessible-node-labels.{label}."
    draft.set("root", key + "capacity", 100)
    for parent, children in draft.children.items():
        if not draft.guarantee(parent, label):
            continue
        chosen = draft.rng.sample(children, draft.rng.randint(2, len(children)))
        for queue, percent in zip(chosen, draft.percentages(len(chosen)), strict=True):
            draft.percent[queue, label] = percent
            draft.set(queue, key + "capacity", percent)
            if draft.chance(0.15):
                draft.set(queue, key + "maximum-capacity", min(percent + 20, 100))


def balance(draft):
    """One leaf is idle, so that there is a guarantee for the others to divide."""
    rng = draft.rng
    draft.add_nodes(rng.randint(4, 8))
    draft.add_tree(rng.choice([1, 1, 2]), width=(3, 4))
    roles = random_roles(draft)
    idle = rng.choice([leaf for leaf in draft.leaves if leaf not in roles.starved])
    for leaf in draft.leaves:
        for _ in range(0 if leaf == idle else rng.randint(2, 3)):
            draft.add_app(leaf)
    load(draft, roles)
    for leaf in roles.starved:
        ask_for_share(draft, draft.running(leaf), rng.uniform(0.1, 0.6))
    draft.site |= {
        BALANCE + "enabled": True,
        DAMPING: rng.choice([1.0, 1.0, 0.5]),
        DEAD_ZONE: rng.choice([0.0, 0.1]),
    }
    if draft.chance(0.5):
        draft.site[BALANCE + "max-wait-before-kill"] = rng.choice([20000, 25000, 60000])


def reserved(draft):
    """Room is made for the reservations of starved leaves, or those of greedy ones are cancelled."""
    roles = _fragmented(draft)
    if draft.chance(0.2):
        reserve_nodes(draft, roles.greedy)
        return
    reserve_nodes(draft, roles.starved)
    draft.site[RESERVED] = draft.chance(0.85)
    draft.site[PREEMPTION + "additional_res_balance_based_on_reserved_containers"] = draft.chance(0.25)


def queue_priority(draft):
    """Starved leaves and their parents tend to rank higher, which changes shares even without the pass."""
    rng = draft.rng
    starved = _fragmented(draft).starved
    draft.set("root", "ordering-policy", "priority-utilization")
    for queue in draft.queues:
        is_favoured = any(f"{leaf}.".startswith(f"{queue}.") for leaf in starved)
        draft.set(queue, "priority", rng.randint(1, 4) if is_favoured else rng.randint(0, 2))
    if draft.chance(0.75):
        draft.capacity[PRIORITY + "enabled"] = True
        draft.capacity[PRIORITY + "reserved-container-delay-ms"] = rng.choice([1000, 60000, 60000, 200000])
        reserve_nodes(draft, starved)


def intra_queue(draft):
    """Apps come to greedy leaves that are already full."""
    rng = draft.rng
    roles = _idle(draft, nodes=(4, 8), depth=1, width=(2, 3), apps=(1, 3))
    load(draft, roles._replace(starved=[]) if draft.chance(0.6) else roles, slack=rng.choice([0, GIB]))
    has_priorities = draft.chance(0.7)
    for leaf in roles.greedy:
        for app in draft.running(leaf) if has_priorities else []:
            app["priority"] = rng.randint(0, 2)
        for _ in range(rng.randint(1, 2)):
            app = draft.add_app(leaf)
            app["priority"] = rng.randint(1, 4) if has_priorities else 0
            if not app["requests"]:
                ask_for_share(draft, [app], rng.uniform(0.05, 0.3))
        draft.set(leaf, "minimum-user-limit-percent", rng.choice([10, 25, 25, 50, 100]))
        draft.set(leaf, "ordering-policy", rng.choice(["fifo", "fifo", "fair"]))
        draft.set(leaf, "intra-queue-preemption.disable_preemption", draft.chance(0.1))
    draft.site |= {INTRA_QUEUE + "enabled": True, BUDGET: rng.choice([1.0, 1.0, 0.1])}
    for key, values in {
        "preemption-order-policy": ["userlimit_first", "priority_first", "priority_first"],
        "max-allowable-limit": [0.1, 0.3, 0.5, 1.0],
        "minimum-threshold": [0.1, 0.9],
        "conservative-drf": [False],
    }.items():
        if draft.chance(0.7):
            draft.site[INTRA_QUEUE + key] = rng.choice(values)


# How often each family is drawn, and the numbers of dimensions that it draws from.
FAMILIES = {
    one_node: (1, [1, 1, 2]),
    flat: (1, [1]),
    nested: (2, [1, 2, 3]),
    drf: (6, [2, 3]),
    maximums: (1, [1, 2]),
    zero_guarantee: (1, [1, 2]),
    disabled: (1, [1, 2]),
    weights: (2, [1, 2, 3]),
    amounts: (3, [1, 2]),
    throttles: (2, [1, 2, 3]),
    masters: (1, [1, 2]),
    inactive_apps: (1, [1, 2]),
    user_limits: (2, [1, 2]),
    app_order: (1, [1, 2]),
    partitions: (6, [1, 2]),
    balance: (2, [1, 2]),
    reserved: (2, [1, 2]),
    queue_priority: (2, [1, 2]),
    intra_queue: (3, [1, 2]),
}


def case_of(seed):
    """Return the case of a seed, named by its family and the seed."""
    rng = random.Random(seed)
    [family] = rng.choices(list(FAMILIES), [weight for weight, _ in FAMILIES.values()])
    _, dimensions = FAMILIES[family]
    draft = Draft(rng, rng.choice(dimensions))
    family(draft)
    return {"name": f"{family.__name__}-{seed}", **draft.case()}
