"""The text that `giveway plan` prints."""

from collections.abc import Mapping

from giveway import Decision, Resource, Snapshot
from giveway.plugin import QueueTree
from giveway_cli._commands.plan._reasons_view import add_starts, add_starved, add_victims, add_waiting
from giveway_cli._commands.plan._shares_view import add_shares
from giveway_cli._inputs.policy import Policy
from giveway_cli._output.page import Page
from giveway_cli._text import amounts, counted, seconds


def show_plan(
    snapshot: Snapshot,
    policy: Policy,
    tree: QueueTree,
    decision: Decision,
    *,
    placed: bool,
    timings: Mapping[str, float] | None,
    show_all: bool,
) -> None:
    """Print a summary, the queues, who starts, who gives way and who still waits."""
    page = Page(show_all=show_all)
    summary = f"{_summary_of_starts(decision)} {_summary(decision)}" if placed else _summary(decision)
    page.paragraph(summary, style="bold")
    add_shares(page, snapshot.cluster, tree, decision, policy.engine.dimensions)
    add_starts(page, snapshot.cluster, policy, decision.starts)
    add_starved(page, snapshot.cluster, decision.owed)
    add_victims(page, snapshot, policy, decision.victims)
    add_waiting(page, snapshot.cluster, policy, decision.waiting)
    if page.folded:
        page.blank()
        page.paragraph("Some rows are folded; --all shows them.", style="dim")
    if timings:
        page.blank()
        page.paragraph(
            f"CPU time: {seconds(timings['load'])} s to load, {seconds(timings['decide'])} s to decide."
        )
    page.show()


def _summary_of_starts(decision: Decision) -> str:
    places = [place for start in decision.starts if not start.reserve for place in start.places]
    if not places:
        return "Nothing would start."
    containers = counted(sum(place.count for place in places), "container")
    apps = counted(len({place.app for place in places}), "app")
    total = Resource.sum(place.request.size * place.count for place in places)
    return f"{containers} of {apps} would start: {amounts(total)}."


def _summary(decision: Decision) -> str:
    summary = "Nothing has to give way."
    if containers := [victim.container for victim in decision.victims]:
        apps = {container.app for container in containers}
        freed = Resource.sum(container.size for container in containers)
        summary = f"{counted(len(containers), 'container')} of {counted(len(apps), 'app')} must give way: "
        summary += f"{amounts(freed)}."
    if waiting := len({row.app for row in decision.waiting}):
        summary += f" {counted(waiting, 'app')} still {'waits' if waiting == 1 else 'wait'}."
    return summary
