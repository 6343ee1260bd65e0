"""A host that runs giveway on the judge's clusters, for one round or in a closed loop."""

import json
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from itertools import product
from typing import ClassVar, NamedTuple

import giveway
from giveway.plugin import hookimpl
from laws_judge import Judge
from laws_model import DIMENSIONS, Container, Outcome, Place, Rules, Violation, World, lineage

GRACE = 10
DAY = 86_400
# The back-off lets each app of a loop claim about ten times in a day. Without it there are thousands.
MOST_KILL_ROUNDS = 100
MOST_ROUNDS = 2000


def _pairings():
    selectors = {}
    for name in "leastloss", "newest":
        selectors[f"+{name}"] = {name: {}}
        selectors[f"+{name}:cluster"] = {name: {"priorities": "cluster"}}
    entitlements = {
        "capacity": {"capacity": {}},
        "capacity:intra": {"capacity": {"intra_queue": True}},
        "capacity:balance": {"capacity": {"balance": True}},
        "capacity:intra:balance": {"capacity": {"intra_queue": True, "balance": True}},
        "fair": {"fair": {}},
    }
    pairings = {a + b: entitlements[a] | selectors[b] for a, b in product(entitlements, selectors)}
    return pairings | {"fair": entitlements["fair"]}


PAIRINGS = _pairings()
# Plugins that add to a policy, set so that they act at once. Turns are an exception to the laws.
ADDITIONS = {
    "decay": {"half_life": 300, "turns": False},
    "topology": {"require": "rack"},
    "backfill": {"after": 0},
}


def plugins_of(pairing, added=()):
    return PAIRINGS[pairing] | {name: ADDITIONS[name] for name in added}


@dataclass(eq=False)
class Factors:
    """A plugin that notes the weight factors of the latest round."""

    latest: ClassVar[dict] = {}

    @hookimpl
    def giveway_adjust(self, round):
        Factors.latest = dict(round.weight_factors)


def engine_of(queues, plugins, **settings):
    return _engine(json.dumps(plugins | {"protect": {}}), json.dumps({"queues": queues, **settings}))


@lru_cache(maxsize=100)
def _engine(plugins, keywords):
    return giveway.Engine(_plugin_objects(plugins), grace=GRACE, **json.loads(keywords))


@cache
def _plugin_objects(plugins):
    objects = dict(giveway.Engine(json.loads(plugins)).plugins)
    return objects | {"factors": Factors()} if "decay" in objects else objects


def cluster_of(world, plugins=()):
    requests = {app: [] for app in world.apps()}
    for request, count in Counter(world.asked()).items():
        fields = {"id": request.id, "priority": request.priority, "master": request.master}
        fields |= {"nodes": request.nodes, "strict": bool(request.nodes)}
        requests[request.app].append(giveway.Request(request.size, count, **fields))
    nodes = [giveway.Node(name, capacity, rack="r1") for name, capacity in world.nodes.items()]
    if "topology" in plugins:
        # The judge knows no racks. With an empty one, gangs are confined and have the same room as before.
        nodes.append(giveway.Node("empty", {}, rack="r2"))
    apps = [_app_of(app, own) for app, own in requests.items()]
    return giveway.Cluster(nodes, apps, [_container_of(container) for container in world.containers])


def _app_of(app, requests):
    fields = {"priority": app.priority, "submitted": app.submitted, "gang": app.gang, "restart": app.restart}
    return giveway.App(app.id, app.leaf, requests, labels=_labels_of(app), **fields)


def _container_of(container):
    request = container.request
    return giveway.Container(
        container.id,
        container.app.id,
        container.node,
        request.size,
        started=container.started,
        priority=request.priority,
        master=request.master,
        checkpointed=container.checkpointed,
        labels=_labels_of(container),
    )


def _labels_of(owner):
    return {"protected": "true"} if owner.protected else {}


def rules_of(world, plugins, tree, decision):
    selector = plugins.get("leastloss") or plugins.get("newest") or {}
    capacity = plugins.get("capacity", {})
    rules = Rules(
        guarantees={queue: dict(tree.quota(queue).guarantee) for queue in world.queues},
        limits={queue: dict(tree.quota(queue).limit) for queue in world.queues},
        fair="fair" in plugins,
        intra_queue=capacity.get("intra_queue", False),
        cluster_priorities=selector.get("priorities") == "cluster",
        least_loss="leastloss" in plugins,
        grace=GRACE,
    )
    if rules.fair or capacity.get("balance"):
        rules.shares = {queue: Counter() for queue in world.queues}
        for share in decision.shares:
            for queue in lineage(share.queue):
                rules.shares[queue].update(dict(share.due))
    if rules.fair:
        rules.shares |= _top_fair_shares(world, Factors.latest if "decay" in plugins else {})
    return rules


def _top_fair_shares(world, factors):
    """Return the fair shares of the root's children, by asking about a tree in which they are leaves.

    Adding up the leaves would not do. Their shares are rounded up, and limits may leave some undivided.
    """
    queues = {name: queue for name, queue in world.queues.items() if len(lineage(name)) == 1}
    if queues == world.queues:
        return {}
    for name in queues.keys() & factors.keys():
        queues[name] = queues[name] | {"weight": queues[name].get("weight", 1) * factors[name]}
    nodes = [giveway.Node(name, capacity) for name, capacity in world.nodes.items()]
    active = dict.fromkeys(app.queues[-1] for app in world.apps())
    apps = [giveway.App(queue, queue, [giveway.Request(dict.fromkeys(DIMENSIONS, 1))]) for queue in active]
    engine = engine_of(queues, {"fair": {"preemption": False}})
    decision = engine.decide(giveway.Cluster(nodes, apps), world.now)
    return {share.queue: dict(share.due) for share in decision.shares if share.queue not in _leaves(world)}


def _leaves(world):
    return world.queues.keys() - {parent for queue in world.queues for parent in lineage(queue)[1:]}


def outcome_of(world, decision):
    apps = {app.id: app for app in world.apps()}
    containers = {container.id: container for container in world.containers}
    requests = {(request.app.id, request.id): request for request in world.pending}
    victims = {containers[victim.container.id]: apps.get(victim.claimant) for victim in decision.victims}
    places = []
    for hold in decision.holds:
        if hold.app is not None:
            places += [Place(requests[hold.app, hold.request], hold.node)] * hold.count
    return Outcome(victims, places)


def start(world, decision):
    requests = {(request.app.id, request.id): request for request in world.pending}
    for place in [place for each in decision.starts for place in each.places]:
        request = requests[place.app, place.request.id]
        for _ in range(place.count):
            world.pending.remove(request)
            name = f"{place.app}-{world.now}.{len(world.containers)}"
            world.containers.append(Container(name, request, place.node, started=world.now))


def kill(world, decision):
    """Remove the killed at once, with their masters' apps and broken gangs, and ask for them again."""
    ordered = {victim.container.id for victim in decision.victims if victim.phase == "kill"}
    dead = [container for container in world.containers if container.id in ordered]
    left = Counter(container.app for container in world.containers if container not in dead)
    ended = {each.app for each in dead if each.request.master or left[each.app] < each.app.gang}
    dead = [container for container in world.containers if container in dead or container.app in ended]
    world.containers = [container for container in world.containers if container not in dead]
    world.pending += [container.request for container in dead]
    return dead


def copy_of(world):
    return replace(world, containers=list(world.containers), pending=list(world.pending))


class Round(NamedTuple):
    """A round that was judged."""

    world: World
    decision: giveway.Decision
    judge: Judge
    violations: list


def judged(world, plugins, engine, cluster, decision):
    judge = Judge(copy_of(world), rules_of(world, plugins, engine.queues(cluster, world.now), decision))
    return Round(judge.world, decision, judge, judge.violations(outcome_of(world, decision)))


def one_round(world, plugins):
    """Start what fits on idle room, and then judge who gives way."""
    world, engine = copy_of(world), engine_of(world.queues, plugins)
    while True:
        cluster = cluster_of(world, plugins)
        decision = engine.step(cluster, world.now)
        if not decision.starts:
            return judged(world, plugins, engine, cluster, decision)
        start(world, decision)
        world.now += 1


@dataclass
class Loop:
    """What happened in a closed loop. `kills` has the time and the dead of each round that killed."""

    kills: list = field(default_factory=list)
    rounds: list = field(default_factory=list)
    backed_off: bool = False
    endless: bool = False

    @property
    def violations(self):
        found = [violation for each in self.rounds for violation in each.violations]
        if self.endless:
            found.append(Violation(8, "the killing does not stop"))
        return found


def closed_loop(world, plugins, *, judging=True, **settings):
    """Run for a day, in which nothing finishes. Judge the rounds that begin afresh and start nothing."""
    world, engine = copy_of(world), engine_of(world.queues, plugins, **settings)
    loop, state, afresh, end = Loop(), None, True, world.now + DAY
    for _ in range(MOST_ROUNDS):
        cluster = cluster_of(world, plugins)
        decision = engine.step(cluster, world.now, state)
        loop.backed_off |= any(waiting.reason.code == "backing-off" for waiting in decision.waiting)
        if judging and afresh and not decision.starts and not loop.backed_off and len(loop.kills) < 5:
            loop.rounds.append(judged(world, plugins, engine, cluster, decision))
        state, afresh = decision.state, not decision.victims and not decision.holds

        start(world, decision)
        dead = kill(world, decision)
        if dead:
            loop.kills.append((world.now, dead))
        if len(loop.kills) > MOST_KILL_ROUNDS:
            break
        if dead or decision.starts:
            world.now += 1
        elif decision.wake is not None and decision.wake < end:
            world.now = max(decision.wake, world.now + 1)
        else:
            return loop
    loop.endless = True
    return loop
