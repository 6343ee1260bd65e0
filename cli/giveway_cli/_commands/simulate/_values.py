"""The values that the flags of `giveway simulate` take."""

import math

import click

MAX_NODES = 100_000
MAX_SEEDS = 1000
MAX_SECONDS = 10**9
MAX_AMOUNT = 10**15


def as_seconds(ctx: click.Context, param: click.Parameter, text: str | None) -> float | None:
    """Read a time. click's own range would let `nan` through."""
    if text is None:
        return None
    seconds = click.FloatRange(0, MAX_SECONDS)(text, param, ctx)
    if math.isnan(seconds):
        raise click.BadParameter("nan is not a time.")
    return seconds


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
