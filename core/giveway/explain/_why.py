"""Why an app or a container waits or gives way."""

import difflib
from collections.abc import Callable, Sequence

import attrs

from giveway import (
    App,
    Cluster,
    Container,
    Decision,
    Engine,
    InputError,
    Node,
    Reason,
    Request,
    State,
    Victim,
)
from giveway.explain._changes import Change, as_in_policy_file, changed_engine
from giveway.explain._explanation import Explanation, Finding
from giveway.explain._goals import EndLoan, Goal, ServeApp, SpareVictims
from giveway.explain._search import NameChange, find_advice
from giveway.explain._starts import count_starting, has_say_in_starts
from giveway.explain._steps import steps_down_to
from giveway.explain._switches import switches_off
from giveway.explain._text import counted, describe_victims, seconds
from giveway.plugin import Rule


def why(
    engine: Engine,
    cluster: Cluster,
    now: float,
    subject: str,
    state: State | None = None,
    *,
    fits: Callable[[App, Request, Node], Reason | None] | None = None,
    rule: Rule | None = None,
    name_change: NameChange | None = None,
    engine_for: Callable[[Sequence[Change]], Engine] | None = None,
) -> Explanation:
    """Say why an app or a container waits or gives way, and which settings would change that.

    `subject` is the id of an app, or else of a container. The round is that of `Engine.decide` with the same
    `state`, `fits` and `rule`. Each piece of advice has been tried by running that round again, so a call
    can cost some 40 rounds. Nothing that is passed in is changed. The trial engines are made from
    `engine.to_plain()` and `engine.plugins`, so there is no advice if the former fails.

    If a plugin adds to the policy, each round is also run as `Engine.place`. That shows whether a waiting app
    may start on lent room, and which changes would let it start.

    The last two arguments are for a host whose users write the policy in another format.
    `name_change(setting, value)` returns the key and the text that they would write, or None if they cannot.
    `engine_for(changes)` returns the engine that they would then get, or raises `InputError`.

    Raises:
        InputError: If the cluster has no such subject, or `Engine.decide` refuses the round.
        PluginError: If a plugin fails in the round as it is. A change with which one fails is not advised.
    """
    app, container = _look_up(subject, cluster)
    is_asking = container is None and app.id in cluster.asking
    needs_starts = is_asking and has_say_in_starts(engine)

    def decide(engine: Engine) -> Decision:
        decision = engine.decide(cluster, now, state, fits=fits, rule=rule)
        if not needs_starts:
            return decision
        return attrs.evolve(decision, starts=engine.place(cluster, now, state, fits=fits, rule=rule).starts)

    decision = decide(engine)
    tree = engine.queues(cluster, now, state)

    def decide_with(changes: Sequence[Change]) -> Decision:
        return decide(engine_for(changes) if engine_for else changed_engine(engine, changes))

    def with_advice(verdict: str, reason: Reason, goal: Goal) -> Finding:
        advice = find_advice(goal, reason, name_change or as_in_policy_file, decide_with)
        return Finding(verdict, reason, advice)

    findings = []
    victims = _victims_of(app, container, decision)
    if victims:
        first = min(victims, key=lambda victim: victim.kill_at)
        spare = SpareVictims(victims, app.queue, tree, now)
        findings.append(with_advice(_must_give_way(first, len(victims), now), first.reason, spare))
    if loan := next(
        (start.reason for start in decision.starts if start.app == app.id and start.reason), None
    ):
        verdict = f"{app.id} may start now, on room that is held for another app and lent to it."
        findings.append(with_advice(verdict, loan, EndLoan(app.id)))
        is_asking = count_starting(app.id, decision) < sum(request.count for request in app.requests)
    if is_asking:
        serve = ServeApp(app, cluster, tree, decision, list(switches_off(engine, tree, app.queue)))
        obstacle = serve.obstacle(decision)
        if obstacle is None:
            findings.append(Finding(_room_is_being_made(app, decision)))
        else:
            findings.append(with_advice(f"Nothing is preempted for {app.id}.", obstacle, serve))
    if not findings:
        findings.append(Finding(f"{subject} does not have to give way, and waits for nothing."))
    return Explanation(app.id, tuple(steps_down_to(app, container, cluster, tree, decision)), tuple(findings))


def _look_up(subject: str, cluster: Cluster) -> tuple[App, Container | None]:
    """Return the app with an id, or else the container with that id and its app."""
    if subject in cluster.apps:
        return cluster.apps[subject], None
    if subject in cluster.containers:
        container = cluster.containers[subject]
        return cluster.app_of(container), container
    guesses = difflib.get_close_matches(str(subject)[:200], cluster.apps, n=1)
    hint = f"; did you mean {guesses[0]!r}?" if guesses else ""
    raise InputError(f"there is no app or container {subject!r}{hint}")


def _victims_of(app: App, container: Container | None, decision: Decision) -> list[Victim]:
    if container is not None:
        return [victim for victim in decision.victims if victim.container.id == container.id]
    return [victim for victim in decision.victims if victim.container.app == app.id]


def _must_give_way(first: Victim, count: int, now: float) -> str:
    """Return the verdict on `count` victims of one app, of which `first` is killed soonest."""
    who = first.container.id if count == 1 else f"{counted(count, 'container')} of {first.container.app}"
    claimant = f" for {first.claimant}" if first.claimant else ""
    wait = seconds(max(first.kill_at - now, 0))
    return f"{who} must give way{claimant}, in {wait} s, by the choice of {first.plugin}."


def _room_is_being_made(app: App, decision: Decision) -> str:
    """Return the verdict on an app that asks and is not left waiting."""
    own = [victim for victim in decision.victims if victim.claimant == app.id]
    if own:
        return f"Room is being made for {app.id}: {describe_victims(own)}."
    for_anybody = [victim for victim in decision.victims if victim.claimant is None]
    if for_anybody:
        return f"Room is being made for {app.id}, among others: {describe_victims(for_anybody)}."
    return f"Room is being made for {app.id}, among others."
