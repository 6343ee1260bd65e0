"""Words and numbers as a person reads them."""

from collections.abc import Collection, Mapping


def printable(text: str) -> str:
    """Spell out escape codes, line breaks and lone surrogates, so that a name cannot steer a terminal."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def counted(count: int, noun: str) -> str:
    """Return a count with its noun, such as `1 app` or `2,000 apps`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def seconds(time: float) -> str:
    """Write a time to the millisecond, without trailing zeros."""
    return f"{time:.3f}".rstrip("0").rstrip(".")


def amounts(resource: Mapping[str, int]) -> str:
    """Write a resource, such as `gpu=8, memory=1,024`."""
    return ", ".join(f"{name}={amount:,}" for name, amount in sorted(resource.items())) or "nothing"


def table_title(dimension: str, partition: str, total: int) -> str:
    """Return the title of the table for one dimension of one partition."""
    unit = " MiB" if dimension == "memory" else ""
    where = f"partition {partition}" if partition else "the default partition"
    return f"{dimension}: {total:,}{unit} in {where}"


def leading_dimension(names: Collection[str]) -> str:
    """Return the dimension in which to give figures if the user names none: GPUs, or else processors."""
    ranks = {"gpu": 0, "vcores": 2, "cpu": 2, "memory": 3}
    return min(names, key=lambda name: (ranks.get(name, 1 if "gpu" in name else 4), name), default="gpu")
