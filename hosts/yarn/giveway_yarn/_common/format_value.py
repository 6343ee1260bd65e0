"""Formats the values of a policy as Hadoop's files write them, for an override."""

from collections.abc import Mapping

Value = bool | float | str | Mapping[str, int | str]
Override = tuple[str, str]


def format_override(key: str, value: Value, *, times: int = 1) -> Override | None:
    """Return an override for a boolean, or for a number multiplied by `times`. Otherwise return None."""
    if isinstance(value, bool):
        return key, str(value).lower()
    if isinstance(value, int | float):
        number = round(value * times) if times != 1 else value
        return key, str(int(number) if float(number).is_integer() else number)
    return None


def format_amounts(amounts: Mapping[str, int | str], types: Mapping[str, str]) -> str:
    """Return amounts as `type=amount,...`, with Hadoop's names for the types."""
    names = {dimension: name for name, dimension in types.items()}
    return ",".join(f"{names.get(dimension, dimension)}={amount}" for dimension, amount in amounts.items())
