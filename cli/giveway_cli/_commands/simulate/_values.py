"""The values that the flags of `giveway simulate` take."""

import math
import re

import click

MAX_NODES = 100_000
MAX_SEEDS = 1000
MAX_COMBINATIONS = 1000
MAX_SECONDS = 10**9
MAX_AMOUNT = 10**15

QUOTED_OR_MARK = re.compile(r""" "(?:[^"\\]|\\.)*" | '[^']*' | [\[\]{},] """, re.VERBOSE)


def as_seconds(ctx: click.Context, param: click.Parameter, text: str | None) -> float | None:
    """Read a time. click's own range would let `nan` through."""
    if text is None:
        return None
    seconds = click.FloatRange(0, MAX_SECONDS)(text, param, ctx)
    if math.isnan(seconds):
        raise click.BadParameter("nan is not a time.")
    return seconds


def as_part(ctx: click.Context, param: click.Parameter, text: str | None) -> float:
    """Read a part of the jobs, which is none unless it is given."""
    part = 0 if text is None else click.FLOAT(text, param, ctx)
    if not 0 <= part <= 1:
        raise click.BadParameter(f"expected a part of the jobs from 0 to 1, such as 0.25, found {text}.")
    return part


def as_sizes(ctx: click.Context, param: click.Parameter, lists: tuple[str, ...]) -> list[int]:
    """Read the numbers of nodes, each once."""
    sizes = (click.IntRange(1, MAX_NODES)(size, param, ctx) for text in lists for size in text.split(","))
    return list(dict.fromkeys(sizes))


def as_amounts(ctx: click.Context, param: click.Parameter, lists: tuple[str, ...]) -> dict[str, int]:
    """Read what one node has, such as `gpu=8,memory=65536`."""
    node = {}
    for pair in (pair for text in lists for pair in text.split(",")):
        name, equals, amount = map(str.strip, pair.partition("="))
        if not name or not equals or name in node:
            raise click.BadParameter(f"{pair!r}: name each dimension once, as in gpu=8,memory=65536.")
        node[name] = click.IntRange(1, MAX_AMOUNT)(amount, param, ctx)
    return node


def as_varied(ctx: click.Context, param: click.Parameter, texts: tuple[str, ...]) -> dict[str, list[str]]:
    """Read the values of each key, each once, from texts such as `grace=0,30`."""
    varied: dict[str, list[str]] = {}
    for text in texts:
        key, _, listed = map(str.strip, text.partition("="))
        values = _split_values(listed)
        if not key or not all(values) or not text.isprintable():
            raise click.BadParameter(f"expected KEY=V1,V2, found {text!r}.")
        if key in varied:
            raise click.BadParameter(f"{key!r} is given twice; list all its values at once.")
        varied[key] = list(dict.fromkeys(values))
    combinations = math.prod(map(len, varied.values()))
    if combinations > MAX_COMBINATIONS:
        raise click.BadParameter(
            f"that makes {combinations:,} combinations; the limit is {MAX_COMBINATIONS:,}."
        )
    return varied


def _split_values(text: str) -> list[str]:
    """Split at the commas that are not within the quotes, brackets or braces of a TOML value."""
    values, start, depth = [], 0, 0
    for found in QUOTED_OR_MARK.finditer(text):
        depth += (found[0] in ("[", "{")) - (found[0] in ("]", "}"))
        if found[0] == "," and not depth:
            values.append(text[start : found.start()].strip())
            start = found.end()
    return [*values, text[start:].strip()]
