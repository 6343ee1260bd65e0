"""The differences of two plans for a person."""

from collections.abc import Callable, Mapping

from giveway import Snapshot
from giveway_cli._commands.diff._differences import Row
from giveway_cli._output.page import Page
from giveway_cli._text import amounts, counted, seconds

MAX_ROWS = 12


def show_differences(found: Mapping[str, list[Row]], snapshot: Snapshot, *, show_all: bool) -> None:
    def kill(side: Row) -> str:
        return f"killed in {seconds(max(side['kill_at'] - snapshot.now, 0))} s"

    def share(row: Row) -> str:
        where = f" in {row['partition']}" if row["partition"] else ""
        change = _change(row, lambda side: amounts(side["due"]), absent="no share")
        return f"{row['queue']}{where}: {change}"

    def victim(row: Row) -> str:
        app = snapshot.cluster.containers[row["container"]].app
        return f"{row['container']} of {app}: {_change(row, kill, absent='spared')}"

    def waiter(row: Row) -> str:
        change = _change(row, lambda side: f"waits ({side['code']})", absent="served")
        return f"{row['app']}: {change}"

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


def _change(row: Row, describe: Callable[[Row], str], *, absent: str) -> str:
    return " -> ".join(describe(row[when]) if row[when] else absent for when in ("before", "after"))
