"""Time giveway's round beside Hadoop's on large clusters, and check that their answers agree.

python benchmarks/rounds.py                             every row
python benchmarks/rounds.py round/fair-busy ledger      rows by name, or by how their names begin
python benchmarks/rounds.py '*leastloss*' --no-hadoop --keep DIR

round/       a round on 4,000 nodes and 100,000 containers, against Hadoop's warm round
later/       a later round of the same engine and cluster, with 1% of the containers replaced
defaults/    a first round with the entitlement's own defaults, and with mixed priorities
huge/        a round on 500,000 containers, against 100,000
siblings/    1,000 leaves under one parent, against 200, in a cluster that grows with them
apps/        1,250 apps in each leaf, against 250, in a cluster that grows with them
containers/  1,250 containers on each node, against 250, with the same apps and requests
preempt/     four rounds from a warning to the start, on a small cluster that grows tenfold along one axis
place/       one round that fills an empty cluster, along the same axes
ledger/      an update on 500,000 containers against 1,000; loading against json.loads; memory

Times are of the CPU. Victims are giveway's, then those of what it is set against. Hadoop needs Java 17 and
Maven. The exit status is 1 if an answer is wrong; a bar that is missed is only shown.
"""

import argparse
import sys
import tempfile
from fnmatch import fnmatchcase
from pathlib import Path

from scale import table
from scale.bench import Bench
from scale.catalogue import FIVE_TIMES
from scale.hadoop import can_run_hadoop
from scale.rows import ROWS


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("patterns", nargs="*", metavar="ROW", default=[""])
    parser.add_argument("--list", action="store_true", help="name the rows and stop")
    parser.add_argument(
        "--small", action="store_true", help="small clusters, for which the bars are not meant"
    )
    parser.add_argument("--repeats", type=int, default=3, metavar="N", help="take the median of N processes")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave each cluster's files in DIR")
    hadoop = parser.add_mutually_exclusive_group()
    hadoop.add_argument("--no-hadoop", action="store_true", help="time only giveway")
    hadoop.add_argument("--hadoop-huge", action="store_true", help="run Hadoop on the huge clusters too")
    options = parser.parse_args()
    if options.repeats < 1:
        parser.error("--repeats must be at least 1")
    for pattern in options.patterns:
        if not rows_named([pattern]):
            parser.error(f"no row is named {pattern!r}; see --list")
    return options


def rows_named(patterns: list[str]) -> list[str]:
    return [name for name in ROWS if any(fnmatchcase(name, pattern + "*") for pattern in patterns)]


def hadoop_extents(options: argparse.Namespace, extent: str) -> set[str]:
    if options.no_hadoop:
        return set()
    if not can_run_hadoop():
        print("Java or Maven is missing, so only giveway is timed.", file=sys.stderr)
        return set()
    return {extent, FIVE_TIMES[extent]} if options.hadoop_huge else {extent}


def main() -> int:
    options = parse_options()
    names = rows_named(options.patterns)
    if options.list:
        print(*names, sep="\n")
        return 0
    extent = "small" if options.small else "large"
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options.keep or Path(scratch), options.repeats, hadoop_extents(options, extent))
        print(table.heading(), flush=True)
        for name in names:
            for row in ROWS[name](bench, extent):
                print(table.line(name, row), flush=True)
    for fault in bench.faults:
        print(f"Wrong answer on {fault}", file=sys.stderr)
    return 1 if bench.faults else 0


if __name__ == "__main__":
    sys.exit(main())
