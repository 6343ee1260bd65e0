"""The folder that `giveway simulate --out` writes."""

import os
import re
import shutil
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from giveway_cli._errors import BadInput, writing
from giveway_cli._inputs.files import check_replaceable
from giveway_cli._output.policy_toml import as_toml
from giveway_cli._signals import undone_on_signal, uninterrupted
from giveway_cli._text import counted, printable
from giveway_simulator import Assumption, FittedPolicy, Result, write_report, write_runs

REPORT, RUNS = "report.html", "runs.csv"
POLICY_FILE = re.compile(r"best-[0-9]+\.toml")
# The first line of each policy file. It tells them from the user's own files, which are never replaced.
MARK = "# Written by giveway simulate. The next run into this folder replaces or removes it."

PolicyFiles = dict[tuple[str, int], str]
"""File names, by the name of the policy and the number of nodes."""


def check_folder(folder: Path, *, inputs: Sequence[Path | None]) -> None:
    """Refuse a folder that cannot be written, so that a long sweep is not lost. Nothing is made yet."""
    with writing(folder):
        nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
        if not nearest.is_dir():
            raise BadInput(f"{folder}: cannot be written: {nearest} is not a folder")
        if not os.access(nearest, os.W_OK | os.X_OK):
            raise BadInput(f"{folder}: cannot be written: no permission in {nearest}")
        for path in folder / REPORT, folder / RUNS, *_earlier_policy_files(folder):
            check_replaceable(path, inputs)


def name_policy_files(results: Sequence[Result]) -> PolicyFiles:
    """Number the best choices in the order of the table. No text of the user's gets into a file's name."""
    best = (result for result in results if result.best)
    return {(each.policy, each.nodes): f"best-{number}.toml" for number, each in enumerate(best, start=1)}


def write_folder(
    folder: Path,
    results: Sequence[Result],
    fitted: Sequence[FittedPolicy],
    policy_files: PolicyFiles,
    *,
    title: str,
    unit: str,
    notes: Sequence[str],
    assumed: Sequence[Assumption],
) -> None:
    """Write the report, the runs and the policy files. None replaces an earlier file until all are whole."""
    with writing(folder), _drafts_in(folder) as drafts:
        write_runs(drafts / RUNS, results)
        write_report(
            drafts / REPORT,
            results,
            title=title,
            unit=unit,
            notes=notes,
            assumptions=assumed,
            policy_files=policy_files,
        )
        for each in fitted:
            if name := policy_files.get((each.name, each.nodes)):
                origin = printable(f"# {each.name}, on {counted(each.nodes, 'node')}, for {title}.")
                (drafts / name).write_text(f"{MARK}\n{origin}\n\n{as_toml(each.policy)}", encoding="utf-8")
        with uninterrupted():
            for path in _earlier_policy_files(folder):
                path.unlink()
            for name in *policy_files.values(), RUNS, REPORT:
                (drafts / name).replace(folder / name)


def _earlier_policy_files(folder: Path) -> list[Path]:
    """Return the policy files of an earlier run. Refuse a file that would be taken for one."""
    paths = sorted(path for path in folder.glob("best-*.toml") if POLICY_FILE.fullmatch(path.name))
    for path in paths:
        if not path.is_file() or not path.read_bytes().startswith(MARK.encode()):
            raise BadInput(f"{path}: --out uses this name, but did not write this file; move or rename it")
    return paths


@contextmanager
def _drafts_in(folder: Path) -> Iterator[Path]:
    """Yield a hidden folder in `folder`. However the block ends, remove it, and its new and empty parents."""
    missing = [path for path in (folder, *folder.parents) if not path.exists()]
    drafts = folder / f".giveway-{uuid.uuid4().hex}"  # named first, so that a signal can always find it

    def remove() -> None:
        shutil.rmtree(drafts, ignore_errors=True)
        for path in missing:
            with suppress(OSError):
                path.rmdir()

    with undone_on_signal(remove):
        try:
            drafts.mkdir(parents=True)
            yield drafts
        finally:
            remove()
