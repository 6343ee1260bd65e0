"""runs.csv: a row for each stay of a container on a node."""

import zlib
from collections.abc import Sequence
from pathlib import Path

from giveway_simulator._results.rows import HEADER
from giveway_simulator._results.summary import Result, kept_details, require_details


def write_runs(path: Path | str, results: Sequence[Result]) -> None:
    """Write runs.csv for a sweep that kept its details. With several sizes, a last column has the nodes."""
    require_details(results)
    sizes_differ = len({result.nodes for result in results}) > 1
    with Path(path).open("wb") as file:
        file.write(HEADER + (b",nodes\n" if sizes_differ else b"\n"))
        for result in results:
            for details in kept_details(result):
                rows = zlib.decompress(details.rows)
                file.write(rows.replace(b"\n", b",%d\n" % result.nodes) if sizes_differ else rows)
