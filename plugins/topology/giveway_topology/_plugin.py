"""`topology`: its settings, and the levels that an app requires and prefers."""

from collections.abc import Callable, Sequence

import attrs

from giveway import App, Setting
from giveway.plugin import Domain, QueueTree, Round, hookimpl, setting
from giveway_topology._choice import Chooser
from giveway_topology._reasons import Wish


@attrs.frozen(eq=False, kw_only=True)
class Topology:
    """Keeps all of an app's containers within one rack, or within one value of a node label."""

    require: str = setting(
        "",
        'A gang without the label `topology` runs within one value of this level: "rack", or a node label.',
        scope="subtree",
    )
    prefer: str = setting(
        "",
        "A gang without the label `topology-preferred` runs within one value of this level if there is room.",
        scope="subtree",
    )

    @hookimpl
    def giveway_domains(self, round: Round) -> Callable[[App], Sequence[Domain] | None]:
        """Return a function that gives the domains of an app. Nothing is worked out until one needs it."""
        chooser: Chooser | None = None

        def domains_of(app: App) -> Sequence[Domain] | None:
            nonlocal chooser
            if not app.labels and app.gang < 2:
                return None
            required = self._wish(round.queues, app, "topology", "require")
            preferred = self._wish(round.queues, app, "topology-preferred", "prefer")
            if required and preferred and required.level == preferred.level:
                preferred = None
            if not (required or preferred):
                return None
            chooser = chooser or Chooser(round.cluster)
            return chooser.domains(app, required, preferred)

        return domains_of

    def _wish(self, queues: QueueTree, app: App, label: str, name: str) -> Wish | None:
        """Return the level in an app's label, or else the one that a setting gives to its queue's gangs."""
        if level := app.labels.get(label):
            return Wish(str(level))
        level = getattr(queues.options(self, app.queue), name) if app.gang > 1 else ""
        if not level:
            return None
        return Wish(level, (Setting(name, "topology", self._origin(queues, app, name), worth_trying=""),))

    def _origin(self, queues: QueueTree, app: App, name: str) -> str | None:
        """Return the nearest queue of an app that has a setting written, or None if it is the plugin's."""
        written = (
            each for each in queues.lineage(app.queue) if name in queues[each].options.get("topology", ())
        )
        return next(written, None)
