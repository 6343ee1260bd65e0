"""The text that `giveway plan` prints."""

from collections.abc import Mapping

from giveway import Decision, Resource, Snapshot
from giveway.plugin import QueueTree
from giveway_cli._commands.plan._reasons_view import add_starved, add_victims, add_waiting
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
    timings: Mapping[str, float] | None,
    show_all: bool,
) -> None:
    """Print a summary, the queues, who gives way and who still waits."""
    page = Page(show_all=show_all)
    page.paragraph(_summary(decision), style="bold")
    add_shares(page, snapshot.cluster, tree, decision, policy.engine.dimensions)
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
