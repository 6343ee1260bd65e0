"""`giveway report`: what preemption cost, from a live host's journal."""

from pathlib import Path

import click

from giveway_cli._commands.report._times import as_time
from giveway_cli._options import PATH, json_option
from giveway_cli._streams import echo_json


@click.command()
@click.argument("folder", metavar="DIR", type=PATH)
@click.option(
    "--since",
    metavar="TIME",
    callback=as_time,
    help="From this time on: such as 2027-01-19, 2027-01-19T09:30+01:00, or 7d or 12h ago.",
)
@click.option("--until", metavar="TIME", callback=as_time, help="Up to this time.")
@click.option("--dimension", metavar="NAME", help="The one that the table and the page show, such as gpu.")
@click.option("--job", metavar="ID", help="Tell what became of this app or container, and why.")
@click.option("--round", "number", type=click.IntRange(1), metavar="N", help="Decide this round again.")
@click.option("--policy", "policy_file", type=PATH, metavar="FILE", help="For --round: another policy.")
@click.option("--out", type=PATH, metavar="DIR", help="Write report.html here.")
@click.option("--skip-damaged", is_flag=True, help="Pass over the lines that cannot be read.")
@click.option("--all", "show_all", is_flag=True, help="Show every row.")
@json_option
def report(
    *,
    folder: Path,
    since: float | None,
    until: float | None,
    dimension: str | None,
    job: str | None,
    number: int | None,
    policy_file: Path | None,
    out: Path | None,
    skip_damaged: bool,
    show_all: bool,
    as_json: bool,
) -> None:
    """Report each queue's usage, waits, kills and lost work, from the journal of a live cluster.

    DIR is the folder that a host was given as --journal. Times are local unless they name their zone.
    """
    if since is not None and until is not None and since >= until:
        raise click.UsageError("Give a --since that is before --until.")
    if number is not None and any(each is not None for each in (job, since, until, dimension, out)):
        raise click.UsageError("Give --round without --job, --since, --until, --dimension or --out.")
    if job is not None and (dimension or out):
        raise click.UsageError("Give --job without --dimension or --out.")
    if policy_file and number is None:
        raise click.UsageError(
            "Give --policy with --round. To try it on all history, use giveway simulate DIR."
        )
    from giveway_cli._commands.report import _answers
    from giveway_cli._inputs.journal import reading_journal

    with reading_journal(skip_damaged=skip_damaged) as damage:
        if number is not None:
            answer = _answers.round_again(folder, number, policy_file, damage.note)
        elif job is not None:
            answer = _answers.job_history(folder, job, since, until, damage.note)
        else:
            answer = _answers.costs(folder, since, until, dimension, out, damage.note)
    if as_json:
        echo_json({**answer.plain, "damaged": damage.count})
    else:
        answer.show(show_all)
