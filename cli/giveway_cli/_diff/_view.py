"""The differences of two plans for a person."""

from collections.abc import Mapping

from giveway import Snapshot

from .._page import Page
from .._text import amounts, counted, seconds
from ._differences import Row

MAX_ROWS = 12


def show_differences(found: Mapping[str, list[Row]], snapshot: Snapshot, *, show_all: bool) -> None:
    def share(row: Row) -> str:
        where = f" in {row['partition']}" if row["partition"] else ""
        old, new = (
            amounts(row[when]["due"]) if row[when] else "no such queue" for when in ("before", "after")
        )
        return f"{row['queue']}{where}: {old} -> {new}"

    def victim(row: Row) -> str:
        old, new = (
            f"killed in {seconds(max(row[when]['kill_at'] - snapshot.now, 0))} s" if row[when] else "spared"
            for when in ("before", "after")
        )
        return f"{row['container']} of {snapshot.cluster.containers[row['container']].app}: {old} -> {new}"

    def waiter(row: Row) -> str:
        old, new = (f"waits ({row[when]['code']})" if row[when] else "served" for when in ("before", "after"))
        return f"{row['app']}: {old} -> {new}"

    page = Page(show_all=show_all)
    sections = [("shares", "share", share), ("victims", "victim", victim), ("waiting", "waiter", waiter)]
    counts = [counted(len(found[part]), noun) for part, noun, _ in sections if found[part]]
    page.say(f"Changed: {', '.join(counts)}." if counts else "Both decide the same.", style="bold")
    for part, _, describe in sections:
        if rows := found[part]:
            page.heading(part.capitalize())
            for row in (shown := page.fold(rows, MAX_ROWS)):
                page.say(describe(row), indent=2, hang=4)
            if len(shown) < len(rows):
                page.say(f"and {len(rows) - len(shown):,} more; --all shows them", indent=2, style="dim")
    page.show()
