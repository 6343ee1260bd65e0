"""The folder that `giveway simulate --out` writes."""

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path

from giveway_cli._errors import BadInput, writing
from giveway_cli._inputs.files import check_replaceable
from giveway_simulator import Assumption, Result, write_report, write_runs

REPORT, RUNS = "report.html", "runs.csv"


def check_folder(folder: Path, *, spare: Path | None) -> None:
    """Refuse before a long sweep what would fail after it, and make nothing yet."""
    with writing(folder):
        nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
        if not nearest.is_dir():
            raise BadInput(f"{folder}: cannot be written: {nearest} is not a folder")
        if not os.access(nearest, os.W_OK | os.X_OK):
            raise BadInput(f"{folder}: cannot be written: no permission in {nearest}")
        for name in REPORT, RUNS:
            check_replaceable(folder / name, [spare])


def write_folder(
    folder: Path,
    results: Sequence[Result],
    *,
    title: str,
    unit: str,
    notes: Sequence[str],
    assumed: Sequence[Assumption],
) -> None:
    """Neither file replaces an earlier one until both are whole."""
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".giveway-", dir=folder) as drafts:
            write_runs(Path(drafts, RUNS), results)
            write_report(
                Path(drafts, REPORT), results, title=title, unit=unit, notes=notes, assumptions=assumed
            )
            for name in RUNS, REPORT:
                Path(drafts, name).replace(folder / name)
