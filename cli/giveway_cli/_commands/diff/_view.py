"""The text that `giveway diff` prints."""

from giveway import Snapshot, Victim
from giveway.explain import Diff, Difference
from giveway.plugin import Share, Waiting
from giveway_cli._output.page import Page
from giveway_cli._text import amounts, counted, seconds

MAX_ROWS = 12


def show_diff(diff: Diff, snapshot: Snapshot, *, show_all: bool) -> None:
    """Print how many rows differ, and then a section for each kind."""
    sections = [
        ("Shares", "share", [_share_line(each) for each in diff.shares]),
        ("Victims", "victim", [_victim_line(each, snapshot) for each in diff.victims]),
        ("Waiting", "waiter", [_waiting_line(each) for each in diff.waiting]),
    ]
    page = Page(show_all=show_all)
    counts = [counted(len(lines), noun) for _, noun, lines in sections if lines]
    page.paragraph(f"Changed: {', '.join(counts)}." if counts else "Both decide the same.", style="bold")
    for heading, _, lines in sections:
        if not lines:
            continue
        page.heading(heading)
        shown = page.fold(lines, MAX_ROWS)
        for line in shown:
            page.paragraph(line, indent=2, hang=4)
        if len(shown) < len(lines):
            page.paragraph(f"and {len(lines) - len(shown):,} more; --all shows them", indent=2, style="dim")
    page.show()


def _share_line(difference: Difference[Share]) -> str:
    def describe(share: Share | None) -> str:
        return "no share" if share is None else amounts(share.due)

    queue, partition = difference.key
    where = f" in {partition}" if partition else ""
    return f"{queue}{where}: {describe(difference.before)} -> {describe(difference.after)}"


def _victim_line(difference: Difference[Victim], snapshot: Snapshot) -> str:
    def describe(victim: Victim | None) -> str:
        if victim is None:
            return "spared"
        return f"killed in {seconds(max(victim.kill_at - snapshot.now, 0))} s"

    container = snapshot.cluster.containers[difference.key[0]]
    return f"{container.id} of {container.app}: {describe(difference.before)} -> {describe(difference.after)}"


def _waiting_line(difference: Difference[Waiting]) -> str:
    def describe(waiting: Waiting | None) -> str:
        return "served" if waiting is None else f"waits ({waiting.reason.code})"

    return f"{difference.key[0]}: {describe(difference.before)} -> {describe(difference.after)}"
