"""The text that `giveway report` prints."""

from collections.abc import Sequence
from pathlib import Path

from giveway_cli._commands.report._tables import Contents, Plain, for_whom, kill_sentence
from giveway_cli._commands.report._times import moment, span
from giveway_cli._output.page import Page, Row
from giveway_cli._text import amounts, counted
from giveway_controller import Rerun

MAX_ROWS, MAX_KILLS, MAX_EVENTS = 20, 3, 40


def show_costs(contents: Contents, written: Path | None, *, show_all: bool) -> None:
    """Print a period's tables, and its costliest kills."""
    page = Page(show_all=show_all)
    page.heading(contents.headline)
    for note in contents.notes:
        page.paragraph(note)
    for table in contents.tables:
        page.heading(table.title)
        rows = page.fold(table.rows, MAX_ROWS)
        page.table(table.headers, [Row(row[0], row[1:]) for row in rows])
        _say_how_many_more(page, len(table.rows) - len(rows))
        page.paragraph(table.note, style="dim")
    if contents.kills:
        page.heading("The costliest kills")
        for sentence, _ in page.fold(contents.kills, MAX_KILLS):
            page.paragraph(f"{sentence}.", indent=2, hang=2)
        page.paragraph("--job ID says why.", style="dim")
    if written:
        page.blank()
        page.line(f"Wrote {written}")
    page.show()


def show_history(job: str, lines: Sequence[Plain], *, show_all: bool) -> None:
    """Print what became of an app or a container. If that is long, the latest kills matter most."""
    page = Page(show_all=show_all)
    if not lines:
        page.paragraph(f"Nothing happened in this period to an app or a container with the id {job}.")
        page.paragraph("Give the whole id, as the report and the host's log show it.", style="dim")
        page.show()
        return
    kills = [line for line in lines if line["event"] == "kill" and not line.get("observed")]
    own = sum(job in (line["id"], line["app"]) for line in kills)
    page.heading(f"{job}: {counted(own, 'kill')} of its own, and {len(kills) - own:,} of others for it.")
    groups = _grouped(lines)
    ranked = sorted(range(len(groups)), key=lambda at: (groups[at][0]["event"] != "kill", -at))
    shown = sorted(page.fold(ranked, MAX_EVENTS))
    for line, *alike in (groups[at] for at in shown):
        others = f", and {len(alike):,} more likewise" if alike else ""
        page.paragraph(f"{moment(line['time'])}  {_sentence(line)}{others}.", hang=4)
        if line["event"] in ("warn", "kill"):
            page.paragraph(f"Why ({line['code']}): {line['reason']}", indent=4, hang=2)
            page.paragraph(_leads(line), indent=4, hang=2, style="dim")
    _say_how_many_more(page, len(groups) - len(shown))
    page.show()


def show_rerun(number: int, rerun: Rerun, *, show_all: bool) -> None:
    """Print the victims that a round has now, and how they differ from those of the journal."""
    page = Page(show_all=show_all)
    verdict = "the same victims" if rerun.is_same else "other victims, or other times"
    page.heading(f"Round {number}, of {moment(rerun.snapshot.now)}, decided again: {verdict}.")
    then, again = {each["id"]: each for each in rerun.then}, {each["id"]: each for each in rerun.again}
    rows = [(f"{name}: only in the journal", "") for name in then if name not in again]
    for victim in rerun.decision.victims:
        name = victim.container.id
        change = "" if then.get(name) == again[name] else " (changed)" if name in then else " (new)"
        fate = f"{victim.phase}, due {moment(victim.kill_at)}{for_whom(again[name])}"
        rows.append((f"{name}{change}: {fate}", str(victim.reason)))
    shown = page.fold(rows, MAX_ROWS)
    for sentence, reason in shown:
        page.paragraph(sentence, indent=2, hang=2)
        page.paragraph(reason, indent=6, style="dim")
    _say_how_many_more(page, len(rows) - len(shown))
    page.show()


def _grouped(lines: Sequence[Plain]) -> list[list[Plain]]:
    """Put together what happened to several containers alike. A kill already tells of its end."""
    groups: dict[tuple[object, ...], list[Plain]] = {}
    for line in lines:
        if not (line["event"] == "end" and line["outcome"] in ("killed", "released")):
            names = "event", "time", "code", "for", "queue", "outcome", "observed", "lost", "kill_at"
            app = line["app"] if line["event"] in ("warn", "kill") else None
            groups.setdefault((app, *(str(line.get(name)) for name in names)), []).append(line)
    return list(groups.values())


def _sentence(line: Plain) -> str:
    was = "would have been" if line.get("observed") else "was"
    match line["event"]:
        case "arrive":
            return f"{line['app']['id']} arrived in {line['app']['queue']}"
        case "start":
            container, wait = line["container"], f", after {span(line['wait'])}" if "wait" in line else ""
            return f"{container['id']} started on {container['node']} with {amounts(container['size'])}{wait}"
        case "warn":
            notice = span(line["kill_at"] - line["time"])
            return f"{line['id']} {was} warned{for_whom(line)}, with {notice} to go"
        case "spare":
            return f"{line['id']} {was} spared"
        case "not-killed":
            return f"{line['id']} was to be killed, but that did not happen"
        case "kill":
            return kill_sentence(line)
        case "end":
            return f"{line['id']} {'left after its warning' if line['outcome'] == 'left' else 'ended'}"
    return f"{line['id']} left the cluster"


def _leads(line: Plain) -> str:
    settings = f"Settings: {', '.join(line['settings'])}. " if line["settings"] else ""
    return f"{settings}--round {line.get('warned_in', line['round'])} decides it again."


def _say_how_many_more(page: Page, count: int) -> None:
    if count:
        page.paragraph(f"and {count:,} more; --all shows them", style="dim")
