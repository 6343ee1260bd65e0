"""`min-runtime`: a container is safe for a while after it starts."""

import attrs

from giveway import Container, Reason
from giveway.plugin import Round, Rule, Taken, hookimpl, setting
from giveway_guards._naming import named


@attrs.frozen(eq=False, kw_only=True)
class MinRuntime:
    """Spares containers that have not run for long yet."""

    seconds: float = setting(
        300, "How long a container runs before it may be warned.", scope="subtree", least=0
    )

    @hookimpl
    def giveway_guard(self, round: Round) -> Rule:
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
            where = named(round, "min-runtime", "seconds", queue, worth_trying=0)
            return Reason("too-young", template, facts, (where,))

        return rule
