"""The three questions that `giveway report` answers."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from giveway import InputError, PluginError
from giveway_cli._commands.report._tables import contents_of
from giveway_cli._commands.report._view import show_costs, show_history, show_rerun
from giveway_cli._errors import BadInput, Failure
from giveway_cli._inputs.policy import load_policy
from giveway_cli._text import leading_dimension
from giveway_controller import decide_again, history_of, summarize

OnDamage = Callable[[InputError], None]


class Answer(NamedTuple):
    """What `--json` prints, and the call that prints it for a person, with or without `--all`."""

    plain: dict[str, Any]
    show: Callable[[bool], None]


def costs(
    folder: Path,
    since: float | None,
    until: float | None,
    dimension: str | None,
    out: Path | None,
    on_damage: OnDamage,
) -> Answer:
    """Add up a period, and write its page if there is a folder for that."""
    summary = summarize(folder, since=since, until=until, on_damage=on_damage)
    dimensions = summary["dimensions"]
    if dimension is not None and dimension not in dimensions:
        raise BadInput(
            f"--dimension: no node has {dimension!r}; they have {', '.join(dimensions) or 'nothing'}"
        )
    used = {name for row in summary["queues"] for name in row["used"]}
    contents = contents_of(summary, dimension or leading_dimension(used or dimensions))
    page = None
    if out:
        from giveway_cli._commands.report._html import write_page

        page = write_page(out, folder.resolve().name, summary, contents)
    return Answer(summary, lambda show_all: show_costs(contents, page, show_all=show_all))


def job_history(
    folder: Path, job: str, since: float | None, until: float | None, on_damage: OnDamage
) -> Answer:
    """Find what became of an app or a container."""
    lines = history_of(folder, job, since=since, until=until, on_damage=on_damage)
    return Answer({"job": job, "events": lines}, lambda show_all: show_history(job, lines, show_all=show_all))


def round_again(folder: Path, number: int, policy_file: Path | None, on_damage: OnDamage) -> Answer:
    """Decide a round again, under its own policy or another."""
    engine = load_policy(policy_file, None).engine if policy_file else None
    try:
        rerun = decide_again(folder, number, engine=engine, on_damage=on_damage)
    except PluginError as error:
        raise Failure(f"{folder}: round {number}: {error}") from error
    plain = {
        "round": number,
        "time": rerun.snapshot.now,
        "same": rerun.is_same,
        "then": rerun.then,
        "again": rerun.again,
        "decision": rerun.decision.to_plain(),
    }
    return Answer(plain, lambda show_all: show_rerun(number, rerun, show_all=show_all))
