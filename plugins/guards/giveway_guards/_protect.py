"""`protect`: a label keeps an app or a container safe."""

import attrs

from giveway import Container, Reason
from giveway.plugin import Round, Rule, Taken, hookimpl, setting
from giveway_guards._naming import named


@attrs.frozen(eq=False, kw_only=True)
class Protect:
    """Spares the apps and containers that have a label."""

    label: str = setting("protected", "The label's name; empty to protect nothing.", scope="subtree")
    value: str | None = setting(
        None, 'The value that it must have; unless given, any but "false".', scope="subtree"
    )

    @hookimpl
    def giveway_guard(self, round: Round) -> Rule:
        def rule(container: Container, taken: Taken) -> Reason | None:
            app = round.cluster.app_of(container)
            options = round.queues.options(self, app.queue)
            for owner in app, container:
                if options._matches(owner.labels.get(options.label)):
                    facts = {"owner": owner.id, "label": options.label}
                    where = named(round, "protect", "label", app.queue, worth_trying="")
                    return Reason("protected", "{owner!r} has the label {label!r}", facts, (where,))
            return None

        return rule

    def _matches(self, value: str | None) -> bool:
        if value is None or not self.label:
            return False
        return value.lower() != "false" if self.value is None else value == self.value
