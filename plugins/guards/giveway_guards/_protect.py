"""`protect`: a label keeps an app or a container safe."""

import attrs

from giveway import Container, Reason
from giveway.plugin import Round, Rule, Taken, hookimpl, setting
from giveway_guards._setting_ref import setting_ref


@attrs.frozen(eq=False, kw_only=True)
class Protect:
    """Spares the apps and containers that have a label."""

    label: str = setting(
        "protected",
        "An app or a container with a label of this name is never preempted. An empty name protects nothing.",
        scope="subtree",
    )
    value: str | None = setting(
        None,
        'The label must have this value. If none is given, any value except "false" protects.',
        scope="subtree",
    )

    @hookimpl
    def giveway_guard(self, round: Round) -> Rule:
        """Return the rule, which refuses a container if it or its app has the label."""

        def rule(container: Container, taken: Taken) -> Reason | None:
            app = round.cluster.app_of(container)
            options = round.queues.options(self, app.queue)
            for owner in app, container:
                if _protects(options, owner.labels.get(options.label)):
                    facts = {"owner": owner.id, "label": options.label}
                    where = setting_ref(round, "protect", "label", app.queue, worth_trying="")
                    return Reason("protected", "{owner!r} has the label {label!r}", facts, (where,))
            return None

        return rule


def _protects(options: Protect, value: str | None) -> bool:
    """Say whether this value of the label protects its owner. None means that the label is absent."""
    if value is None or not options.label:
        return False
    if options.value is None:
        return value.lower() != "false"
    return value == options.value
