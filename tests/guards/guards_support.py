"""A tiny entitlement and selector, so that the guards can be tested with only the core."""

from giveway import Engine, Reason
from giveway.plugin import Claim, Pick, Source, Want, hookimpl
from giveway.testing import Run, cluster_of, job


class NeedyTakesAll:
    """All that the app `needy` asks for is owed, from any other app, the newest container first."""

    @hookimpl
    def giveway_claims(self, round):
        wants = [Want("needy", request, request.count) for request in round.cluster.apps["needy"].requests]
        yield Claim("test", wants, [Source(sorted(round.cluster.apps.keys() - {"needy"}))])

    @hookimpl
    def giveway_select(self, round, claim):
        lack = round.shortfall(claim, "")
        for container in sorted(round.cluster.containers.values(), key=lambda c: (-c.started, c.id)):
            trial = round.trial()
            if container.size.helps(lack) and trial.add(container) is None:
                yield Pick(trial.victims, Reason("newest", "it is the newest"))
                for victim in trial.victims:
                    lack -= victim.size


def engine(guard, settings=None, options=None, **timing):
    """The leaves are root.needy, root.a, root.team.x and root.team.y; `options` are the guard's, by queue."""
    queues = {name: {} for name in ("root.needy", "root.a", "root.team.x", "root.team.y")}
    queues.update({name: {guard: table} for name, table in (options or {}).items()})
    return Engine({"needy": NeedyTakesAll(), guard: settings or {}}, queues=queues, **timing)


def world(engine, *jobs, asks, **host):
    """One node that the jobs fill, and no victim asks again."""
    slots = sum(c.size["slots"] for _, *containers in jobs for c in containers if not c.reserved)
    cluster = cluster_of({"slots": slots, "gpu": 100}, *jobs, job("needy", asks=asks))
    return Run(engine, cluster, resubmit=False, **host)


def why(decision):
    """Return the code of the reason for which `needy` waits, and the keys of its settings."""
    (waiting,) = decision.waiting
    return waiting.reason.code, *map(str, waiting.reason.settings)


def refusal(decision):
    """Return the code and the facts of the guard's refusal for which `needy` waits."""
    (waiting,) = decision.waiting
    reason = waiting.reason.facts["why"]
    assert "{" not in str(reason), "the template names a fact that the reason lacks"
    return reason.code, reason.facts
