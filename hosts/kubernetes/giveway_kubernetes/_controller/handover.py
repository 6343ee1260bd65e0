"""A round's plan in the terms of the shared loop."""

from collections.abc import Mapping

from giveway_controller import live
from giveway_kubernetes._planning.actions import (
    Action,
    Admit,
    EmitEvent,
    Evict,
    Expose,
    Nominate,
    Resume,
    Spare,
    Warn,
)
from giveway_kubernetes._planning.plan import Plan
from giveway_kubernetes._planning.record import Record

# The values of the label `action`. Operators' dashboards and alerts depend on them.
_KINDS: Mapping[type[Action], str] = {
    Warn: "warn",
    Spare: "spare",
    Nominate: "hold",
    Evict: "evict",
    Resume: "resume",
    Admit: "admit",
    Expose: "expose",
    EmitEvent: "tell",
}


def hand_over(plan: Plan) -> live.Plan[Record, Action]:
    asked = plan.asked
    return live.Plan(
        record=plan.record,
        actions=[_wrapped(action, plan) for action in plan.actions],
        cluster=plan.cluster,
        engine=asked.engine,
        state=asked.state,
        decision=asked.decision,
        call=asked.call,
        refusals=asked.refusals,
        shown=None if asked.cluster is plan.cluster else asked.cluster,
        wake=plan.wake,
        remarks=plan.remarks,
    )


def _wrapped(action: Action, plan: Plan) -> live.Action[Action]:
    kind = _KINDS[type(action)]
    match action:
        case Evict(pods):
            return live.Action(kind, action, kills=[plan.kills[pod.id] for pod in pods])
        case EmitEvent(subject):
            return live.Action(kind, action, topic=(subject.uid or subject.id, action.kind, action.topic))
    return live.Action(kind, action)
