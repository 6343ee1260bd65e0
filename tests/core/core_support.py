"""Tiny plugins and one small cluster: `hog` fills a node of four GPUs, and `needy` asks for some."""

import json
from types import SimpleNamespace

import attrs

from giveway import App, Cluster, Container, Engine, Node, Reason, Request, Resource, State
from giveway.plugin import Claim, Pick, Place, Source, Terms, Want, hookimpl

GPU = Resource(gpu=1)
QUEUES = {"root.a": {}, "root.b": {}}
BECAUSE = Reason("because", "it is the newest")
NO = Reason("no", "the answer is no")


def needy(count=1, gpus=1, **fields):
    return App("needy", "root.a", [Request(GPU * gpus, count, **fields)])


def busy(count=1, gpus=1, **fields):
    """The containers are c0 to c3, from the oldest to the newest."""
    containers = [Container(f"c{n}", "hog", "n1", GPU, started=n) for n in range(4)]
    return Cluster([Node("n1", GPU * 4)], [App("hog", "root.b"), needy(count, gpus, **fields)], containers)


def change(cluster, container, **fields):
    cluster.put(attrs.evolve(cluster.containers[container], **fields))


def end(cluster, *containers):
    cluster.remove(*(cluster.containers[name] for name in containers))


def plugin(**hooks):
    """Make a plugin of functions: `plugin(guard=lambda round: ...)`."""
    return SimpleNamespace(**{f"giveway_{name}": hookimpl(function) for name, function in hooks.items()})


def claim_of(round, amounts=None, kind="test", **fields):
    """All that root.a asks for is owed, and root.b may lose."""
    apps = sorted(round.cluster.apps_in("root.a"), key=lambda app: app.id)
    wants = [Want(app.id, r, r.count) for app in apps for r in app.requests if r.count]
    losers = sorted(app.id for app in round.cluster.apps_in("root.b"))
    return Claim(kind, wants, [Source(losers, amounts)], **fields)


def owes(**fields):
    return plugin(claims=lambda round: [claim_of(round, **fields)])


def newest_first(containers):
    return sorted(containers, key=lambda container: (-container.started, container.id))


def blind(round, claim):
    """Take the newest containers until the amounts or the shortfall are met, wherever they are."""
    amounts = claim.sources[0].amounts
    lack = round.shortfall(claim, "") if amounts is None else amounts[""]
    for container in newest_first(round.cluster.containers.values()):
        if container.size.helps(lack) and round.trial().add(container) is None:
            yield Pick([container], BECAUSE)
            lack -= container.size


def placing(round, claim):
    """Use idle room, or else make room on n1, for one container at a time."""
    for want in claim.wants:
        for _ in range(want.count):
            if idle := round.idle_places(Want(want.app, want.request, 1)):
                yield Pick([], BECAUSE, idle)
                continue
            trial = round.trial()
            room = trial.room("n1")
            for container in newest_first(round.cluster.containers_on("n1")):
                if not want.request.size.fits(room) and trial.add(container) is None:
                    room += container.size
            if want.request.size.fits(room):
                yield Pick(trial.victims, BECAUSE, [Place(want.app, want.request, "n1")])


def engine(select=blind, terms=Terms(), queues=QUEUES, more=None, **settings):  # noqa: B008
    plugins = {"owes": owes(terms=terms), "select": plugin(select=select), **(more or {})}
    return Engine(plugins, queues=queues, **settings)


def through_json(state):
    return State.from_plain(json.loads(json.dumps(state.to_plain(), allow_nan=False)))


class Rounds:
    """A host's loop. Every round is also run from the state as JSON restores it, and must come out alike."""

    def __init__(self, engine, cluster):
        self.engine, self.cluster, self.state = engine, cluster, State()

    def at(self, now, **host):
        decision = self.engine.decide(self.cluster, now, self.state, **host)
        restored = self.engine.decide(self.cluster, now, through_json(self.state), **host)
        assert restored == decision
        self.state = decision.state
        return decision


def victims(decision):
    return {victim.container.id: (victim.phase, victim.kill_at) for victim in decision.victims}


def codes(decision):
    return {waiting.app: waiting.reason.code for waiting in decision.waiting}


def seen_round(cluster, **settings):
    """Return the round as an entitlement gets it."""
    rounds = []
    spy = plugin(claims=lambda round: rounds.append(round))
    Engine({"spy": spy}, queues=QUEUES, **settings).decide(cluster, 0)
    return rounds[0]
