"""The folder that `giveway simulate --out` writes."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from giveway_cli._errors import BadInput, writing
from giveway_cli._inputs.files import check_replaceable
from giveway_simulator import Assumption, Result, write_report, write_runs

REPORT, RUNS = "report.html", "runs.csv"


def check_folder(folder: Path, *, input_file: Path | None) -> None:
    """Refuse a folder that cannot be written, so that a long sweep is not lost. Nothing is made yet."""
    with writing(folder):
        nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
        if not nearest.is_dir():
            raise BadInput(f"{folder}: cannot be written: {nearest} is not a folder")
        if not os.access(nearest, os.W_OK | os.X_OK):
            raise BadInput(f"{folder}: cannot be written: no permission in {nearest}")
        for name in REPORT, RUNS:
            check_replaceable(folder / name, [input_file])


def write_folder(
    folder: Path,
    results: Sequence[Result],
    *,
    title: str,
    unit: str,
    notes: Sequence[str],
    assumed: Sequence[Assumption],
) -> None:
    """Write the report and the runs. Neither replaces an earlier file until both are whole."""
    with (
        writing(folder),
        _making(folder),
        tempfile.TemporaryDirectory(prefix=".giveway-", dir=folder) as drafts,
    ):
        write_runs(Path(drafts, RUNS), results)
        write_report(Path(drafts, REPORT), results, title=title, unit=unit, notes=notes, assumptions=assumed)
        for name in RUNS, REPORT:
            Path(drafts, name).replace(folder / name)


@contextmanager
def _making(folder: Path) -> Iterator[None]:
    """Make a folder and its parents. If the block fails, remove those that are new and still empty."""
    missing = [path for path in (folder, *folder.parents) if not path.exists()]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    except BaseException:
        for path in missing:
            with suppress(OSError):
                path.rmdir()
        raise
