"""A wrong value in any field of any answer is either harmless, or one line that names the plugin."""

import json

import pytest

from core_support import GPU, QUEUES, busy, end, plugin, through_json
from giveway import Engine, PluginError, Queue, Reason, Setting, Start
from giveway.explain import why
from giveway.plugin import Claim, Owed, Pick, Place, Quota, Share, Source, Terms, Waiting, Want

JUNK = [None, "junk", 1.5, -1, True, float("nan"), ["x"], {"gpu": "x"}, object(), Setting("one")]


def answering(value):
    """Return a plugin with every hook. `value(name, right)` gives what it puts in the field of that name."""

    def reason(of):
        named = Setting(
            value(f"{of} setting", "name"),
            value(f"{of} setting's plugin", "bad"),
            value(f"{of} setting's queue", "root.a"),
            partition=value(f"{of} setting's partition", ""),
            worth_trying=value(f"{of} worth_trying", 1),
        )
        settings = value(f"{of} settings", (value(f"{of} first setting", named),))
        facts = value(f"{of} facts", {"it": value(f"{of} fact", 1)})
        return value(
            f"{of} reason", Reason(value(f"{of} code", "c"), value(f"{of} text", "{it}"), facts, settings)
        )

    def place(of, round):
        request = value(f"{of} request", round.cluster.apps["needy"].requests[0])
        return Place(value(f"{of} app", "needy"), request, value(f"{of} node", "n1"), value(f"{of} count", 1))

    def queues(queues, wake_at):
        wake_at(value("queues' wake", 5))
        extra = Queue("root.c", weight=value("weight", 1), preemptable=value("preemptable", True))
        return value("queues", [*queues, extra])

    def quotas():
        quota = Quota(value("guarantee", {"gpu": 2}), value("limit", {"gpu": 4}), value("steady", GPU))
        return value("quotas", {value("quota's key", ("root.a", "")): value("quota", quota)})

    def guard(round):
        round.wake_at(value("wake", 5))
        return lambda container, taken: reason("veto") if container.id == "c0" else None

    def claims(round):
        yield Share(value("share's queue", "root.a"), value("share's partition", ""), value("due", GPU))
        yield Owed(value("owed app", "needy"), value("owed", GPU))
        request = value("wanted request", round.cluster.apps["needy"].requests[0])
        wants = value("wants", [Want(value("wanting app", "needy"), request, value("wanted count", 2))])
        source = Source(
            value("apps", [value("source", "hog")]), value("amounts", None), reason=reason("source")
        )
        fields = {"wait": 5, "setting": Setting("grace"), "firm": True, "lapse": 30, "lazy": False}
        terms = value("terms", Terms(**{name: value(name, right) for name, right in fields.items()}))
        yield Claim(value("kind", "kind"), wants, [source], terms=terms, confined=value("confined", False))
        yield Waiting(value("waiting app", "needy"), reason("waiting"))

    def select(round):
        round.trial().add(round.cluster.containers["c0"])
        victims = value("victims", [value("victim", round.cluster.containers["c3"])])
        places = value("places", [place("pick", round)])
        yield Pick(
            victims,
            reason("pick"),
            places,
            claimant=value("claimant", None),
            not_before=value("not_before", 9),
        )

    def start(round):
        yield Start(value("start's places", [place("start", round)]), reserve=value("reserve", False))

    return plugin(queues=queues, quotas=quotas, guard=guard, claims=claims, select=select, place=start)


def use_every_result(bad):
    engine, cluster = Engine({"bad": bad}, queues=QUEUES), busy(count=3)
    end(cluster, "c1")
    decision = engine.step(cluster, 0)
    json.dumps(decision.to_plain(), allow_nan=False)
    through_json(decision.state)
    str(why(engine, cluster, 0, "needy"))
    for start in decision.starts:
        cluster.start(start, 0)


def names_of_fields():
    names = {}
    use_every_result(answering(lambda name, right: names.setdefault(name) or right))
    return list(names)


@pytest.mark.parametrize("field", names_of_fields())
def test_junk_in(field):
    for junk in JUNK:
        try:
            use_every_result(answering(lambda name, right, junk=junk: junk if name == field else right))
        except PluginError as error:
            assert (error.plugin, "\n" in str(error)) == ("bad", False)
