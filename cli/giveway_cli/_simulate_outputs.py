"""The JSON and the folder of `giveway simulate`."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from giveway_simulator import Figures, Result, Workload, write_report, write_runs

from ._errors import BadInput

REPORT, RUNS = "report.html", "runs.csv"


def as_plain(
    workload: Workload,
    results: Sequence[Result],
    *,
    unit: str,
    notes: Sequence[str],
    assumed: Sequence[tuple[str, str]],
) -> dict[str, Any]:
    rows = [
        {
            "policy": result.policy,
            **_plain_figures(result.mean),
            "nodes": result.nodes,
            "jobs": result.jobs,
            "seeds": [_plain_figures(figures) for figures in result.seeds],
        }
        for result in results
    ]
    return {
        "jobs": max(result.jobs for result in results),
        "policies": rows,
        "never_fit": min(result.never_fit for result in results),
        "dropped": dict(workload.dropped),
        "node": dict(workload.node),
        "unit": unit,
        "notes": list(notes),
        "assumptions": [{"assumed": sentence, "flag": flag} for sentence, flag in assumed],
    }


def check_folder(folder: Path, *, spare: Path | None) -> None:
    """Refuse before a long sweep what would fail after it, and make nothing yet."""
    with _writing(folder):
        nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
        if not nearest.is_dir():
            raise BadInput(f"{folder}: cannot be written: {nearest} is not a folder")
        if not os.access(nearest, os.W_OK | os.X_OK):
            raise BadInput(f"{folder}: cannot be written: no permission in {nearest}")
        for target in folder / REPORT, folder / RUNS:
            if target.exists() and not target.is_file():
                raise BadInput(f"{target}: cannot be written: not a regular file")
            if target.exists() and spare and spare.exists() and target.samefile(spare):
                raise BadInput(f"{target}: cannot be written: it is an input of this command")


def write_folder(
    folder: Path,
    results: Sequence[Result],
    *,
    title: str,
    unit: str,
    notes: Sequence[str],
    assumed: Sequence[tuple[str, str]],
) -> None:
    """Neither file replaces an earlier one until both are whole."""
    with _writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".giveway-", dir=folder) as drafts:
            write_runs(Path(drafts, RUNS), results)
            write_report(
                Path(drafts, REPORT), results, title=title, unit=unit, notes=notes, assumptions=assumed
            )
            for name in RUNS, REPORT:
                Path(drafts, name).replace(folder / name)


@contextmanager
def _writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BadInput(f"{folder}: cannot be written: {error.strerror}") from error


def _plain_figures(figures: Figures) -> dict[str, float]:
    """Counts and losses are written as whole numbers where they are; times never."""
    return {
        name: int(value) if value == int(value) and not name.startswith(("wait", "delay")) else float(value)
        for name, value in figures._asdict().items()
    }
