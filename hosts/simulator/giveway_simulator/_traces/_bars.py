"""What Slurm's `sacct --parsable2` or `--parsable` prints: fields between bars, of which none is escaped."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement, dropwhile

import attrs

from giveway import InputError
from giveway_simulator._traces._header import Header
from giveway_simulator._traces._rows import Dump, joined, split_dumps
from giveway_simulator._traces._table import Guess, Table, folded

# The fields whose text people choose, so that it may have bars.
_FREE = {
    *("jobname", "constraints", "comment", "admincomment", "systemcomment", "extra", "submitline"),
    *("workdir", "stdin", "stdout", "stderr", "container", "wckey", "licenses", "gpu_spec"),
}
# What other fields look like. That shows where they are in a line with too many bars.
_SHAPES = {
    name: re.compile(shape, re.IGNORECASE)
    for names, shape in {
        "jobid jobidraw": r"\d\S*",
        "submit eligible start end": r".*\d:\d\d.*|\d{9,}|unknown|none",
        "elapsed": r"[\d-]+:[\d:.]+|invalid",
        "timelimit timelimitraw": r"[\d:-]*|unlimited|partition_limit|invalid",
        "elapsedraw ncpus alloccpus reqcpus nnodes allocnodes priority uid gid": r"([\d.]+[km]?)?",
        "state": r"(?-i:[A-Z_]+)(\+| by \d+)?",
        "exitcode": r"(\d+:\d+)?",
        "alloctres reqtres": r"(\S+=\S+)?",
    }.items()
    for name in names.split()
}
_MOST_CELLS = 1_000_000  # to try for one line


def read_bars(text: str, header: Header) -> Table:
    """Read the lines under the header, and put the bars that are inside fields back there."""
    lines = enumerate(text.split("\n")[header.line :], header.line + 1)
    rows = dropwhile(lambda row: len(row[1]) == 1, ((line, content.split("|")) for line, content in lines))
    dumps = split_dumps(header.line, header.names, rows)
    guessed = [line for dump in dumps for line in _mend(dump)]
    table = joined(dumps)
    if not guessed:
        return table
    more = f" and {len(guessed) - 1:,} more" if len(guessed) > 1 else ""
    sentence = (
        f"Bars inside fields split line {guessed[0]}{more} in the way that gives values seen in other lines."
    )
    return attrs.evolve(table, guesses=[Guess(sentence, "TRACE")])


def _mend(dump: Dump) -> list[int]:
    """Give each row as many cells as there are names. Return the lines at which that took a guess."""
    names = list(map(folded, dump.names))
    # With --parsable, a bar ends every line.
    if all(len(row) > len(names) and not row[-1].strip() for row in dump.rows) and (
        not dump.line or len(dump.header) > len(names)
    ):
        dump.rows = [row[:-1] for row in dump.rows]
    free = [index for index, name in enumerate(names) if name in _FREE]
    if not free or all(len(row) <= len(names) for row in dump.rows):
        return []
    fixed = [index for index in range(len(names)) if index not in free]
    seen = {(index, row[index]) for row in dump.rows if len(row) == len(names) for index in fixed}
    guessed = []
    for position, (line, row) in enumerate(zip(dump.lines, dump.rows, strict=True)):
        if len(row) <= len(names):
            continue
        # Ways that differ only in free text make the same job.
        ways = list({tuple(way[index] for index in fixed): way for way in _ways(row, names, free)}.values())
        if len(ways) > 1:
            moved = [index for index in fixed if len({way[index] for way in ways}) > 1]
            ways = [way for way in ways if all((index, way[index]) in seen for index in moved)]
            guessed.append(line)
        if len(ways) != 1:
            holders = " or ".join(dump.names[index] for index in free)
            raise InputError(
                f"has {len(row)} fields, but {len(names)} are named, and it is unclear which bars are "
                f"inside {holders}; leave those out of sacct's --format",
                f"line {line}",
            )
        dump.rows[position] = ways[0]
    return guessed


def _ways(row: Sequence[str], names: Sequence[str], free: Sequence[int]) -> Iterator[list[str]]:
    """Yield each way to share the spare bars among the free fields that leaves the others in their shapes."""
    takers = [index for index in free if index - 1 not in free]
    spare = len(row) - len(names)
    if math.comb(spare + len(takers) - 1, spare) * len(row) > _MOST_CELLS:
        return
    for chosen in combinations_with_replacement(takers, spare):
        way, start = [], 0
        for index in range(len(names)):
            end = start + 1 + chosen.count(index)
            way.append("|".join(row[start:end]))
            start = end
        shaped = ((_SHAPES[name], cell) for name, cell in zip(names, way, strict=True) if name in _SHAPES)
        if all(shape.fullmatch(cell.strip()[:200]) for shape, cell in shaped):
            yield way
