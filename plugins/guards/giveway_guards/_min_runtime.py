"""`min-runtime`: a container is safe for a while after it starts."""

import attrs

from giveway import Container, Reason
from giveway.plugin import Round, Rule, Taken, hookimpl, setting
from giveway_guards._setting_ref import setting_ref


@attrs.frozen(eq=False, kw_only=True)
class MinRuntime:
    """Spares the containers that started only a short time ago."""

    seconds: float = setting(
        300,
        "A container must have run for this many seconds before it may be warned.",
        scope="subtree",
        least=0,
    )

    @hookimpl
    def giveway_guard(self, round: Round) -> Rule:
        """Return the rule. It asks for a round at the time when a refused container is old enough."""

        def rule(container: Container, taken: Taken) -> Reason | None:
            queue = round.cluster.app_of(container).queue
            seconds = round.queues.options(self, queue).seconds
            if container.reserved or not seconds or round.now >= container.started + seconds:
                return None
            round.wake_at(container.started + seconds)
            template = "{container!r} has run for {age} s of the {seconds} s that it is safe for"
            facts = {
                "container": container.id,
                "age": max(round.now - container.started, 0),
                "seconds": seconds,
            }
            where = setting_ref(round, "min-runtime", "seconds", queue, worth_trying=0)
            return Reason("too-young", template, facts, (where,))

        return rule
