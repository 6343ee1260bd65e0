"""Spell our values as Hadoop's files do, for an override."""

from collections.abc import Mapping

Value = bool | float | str | Mapping[str, int | str]
Override = tuple[str, str]


def spell(key: str, value: Value, *, times: int = 1) -> Override | None:
    """A switch or a number; any other value has no spelling that all keys share."""
    if isinstance(value, bool):
        return key, str(value).lower()
    if isinstance(value, int | float):
        number = round(value * times) if times != 1 else value
        return key, str(int(number) if float(number).is_integer() else number)
    return None


def spell_amounts(amounts: Mapping[str, int | str], types: Mapping[str, str]) -> str:
    names = {dimension: name for name, dimension in types.items()}
    return ",".join(f"{names.get(dimension, dimension)}={amount}" for dimension, amount in amounts.items())
