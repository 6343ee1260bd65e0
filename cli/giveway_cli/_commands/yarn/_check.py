"""`giveway yarn check`: faults in Hadoop's configuration."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from giveway_cli._options import PATH, json_option
from giveway_cli._streams import echo_json, warn

if TYPE_CHECKING:
    from giveway_yarn import Finding

STYLES = {"refused": "bold red", "ignored": "bold yellow", "never acts": "bold magenta"}


@click.command()
@click.argument("conf", metavar="DIR", type=PATH)
@click.option(
    "--state", "state_file", type=PATH, metavar="STATE", help="Also check against this cluster's size."
)
@click.option("--strict", is_flag=True, help="Exit with status 1 if there is any finding.")
@json_option
def check(*, conf: Path, state_file: Path | None, strict: bool, as_json: bool) -> None:
    """Find what Hadoop refuses, ignores or never acts on.

    Each finding has its file, its key and a remedy. The exit status is 2 if DIR has no plain meaning.
    """
    import attrs

    from giveway import Snapshot
    from giveway_cli._errors import BadInput, reading
    from giveway_cli._inputs.files import read_json
    from giveway_yarn import check_conf

    cluster = read_json(state_file, Snapshot.from_plain).cluster if state_file else None
    with reading(conf):
        report = check_conf(conf, cluster)
    for warning in report.warnings:
        warn(warning)
    if as_json:
        echo_json({"findings": [attrs.asdict(finding) for finding in report.findings]})
    else:
        _show(report.findings)
    if report.error:
        raise BadInput(report.error)
    if strict and report.findings:
        click.get_current_context().exit(1)


def _show(findings: Sequence["Finding"]) -> None:
    from giveway_cli._output.page import Page
    from giveway_cli._text import counted

    page = Page()
    for finding in findings:
        place = f"{finding.file}:{finding.line}" if finding.line else finding.file
        page.paragraph(
            f"{place}: {finding.kind}: {finding.key}".removesuffix(": "), hang=2, style=STYLES[finding.kind]
        )
        page.paragraph(f"Problem: {finding.problem}", indent=2, hang=2)
        page.paragraph(f"Remedy: {finding.remedy}", indent=2, hang=2)
        page.blank()
    page.paragraph(f"{counted(len(findings), 'finding')}." if findings else "No findings.")
    page.show()
