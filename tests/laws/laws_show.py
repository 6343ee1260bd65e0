"""Short descriptions of clusters, rounds and loops, for finding out why a law was broken."""

from collections import Counter

from laws_judge import amount, names
from laws_model import DIMENSIONS


def _amounts(amounts):
    return ",".join(f"{d}={amounts[d]}" for d in DIMENSIONS if d in amounts) or "-"


def _notable(owner, *fields):
    """Return the fields that are set, each after a space."""
    return "".join(f" {name}={getattr(owner, name)}" for name in fields if getattr(owner, name))


def _used(world, holder):
    return _amounts({d: amount(world.containers, holder, d) for d in DIMENSIONS})


def show_round(judged):
    world, rules, decision = judged.world, judged.judge.rules, judged.decision
    lines = [f"at {world.now}"]
    lines += [f"{node} has {_amounts(size)} uses {_used(world, node)}" for node, size in world.nodes.items()]
    for queue, written in world.queues.items():
        line = f"{queue} uses {_used(world, queue)} guarantee {_amounts(rules.guarantees[queue])}"
        if rules.limits[queue]:
            line += f" limit {_amounts(rules.limits[queue])}"
        if rules.shares is not None:
            line += f" share {_amounts(rules.shares[queue])}"
        lines.append(f"{line}  written {written}")
    for app in world.apps():
        lines.append(f"{app.id} in {app.leaf}{_notable(app, 'priority', 'gang', 'restart', 'protected')}")
        for each in world.containers:
            if each.app is app:
                notes = _notable(each.request, "priority", "master") + _notable(each, "protected")
                loss = judged.judge.loss([each])
                lines.append(
                    f"  {each.id} on {each.node} {_amounts(each.request.size)}{notes} loss={loss:.0f}"
                )
        for request, count in Counter(world.asked()).items():
            if request.app is app:
                notes = _notable(request, "priority", "master", "nodes")
                lines.append(f"  asks {request.id}: {count} of {_amounts(request.size)}{notes}")
    lines += [f"victim {each.container.id} for {each.claimant}" for each in decision.victims]
    lines += [f"hold {each.count} of {each.app}/{each.request} on {each.node}" for each in decision.holds]
    lines += [f"waits {each.app}: {each.reason.code}" for each in decision.waiting]
    lines += [f"BREAKS LAW {law}: {what}" for law, what in judged.violations]
    return "\n".join(lines)


def show_loop(loop):
    """Describe the first round that broke a law, or else the first that was judged, and then the kills."""
    rounds = [each for each in loop.rounds if each.violations] or loop.rounds
    lines = [show_round(each) for each in rounds[:1]]
    lines += [f"at {now} dies {names(dead)}" for now, dead in loop.kills[:12]]
    lines.append(f"{len(loop.kills)} rounds of kills, backed off: {loop.backed_off}, endless: {loop.endless}")
    return "\n".join(lines)
