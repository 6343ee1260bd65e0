"""A job's `--constraint`."""

import re
from collections.abc import Callable, Set

Test = Callable[[Set[str]], bool]
_NAME = r"[\w.:+=-]+"


def feature_test(constraint: str) -> Test | None:
    """Return a test of a node's features, or None if the constraint is not about each node alone.

    Slurm has its own rules for a mix of `&` and `|`, so a mix is understood only with parentheses.
    """
    if not constraint:
        return lambda features: True
    for outer, inner, whole, part in (r"\&", r"\|", all, any), (r"\|", r"\&", any, all):
        term = rf"(?:{_NAME}|\({_NAME}(?:{inner}{_NAME})*\))"
        if re.fullmatch(rf"{term}(?:{outer}{term})*", constraint):
            groups = [re.findall(_NAME, each) for each in re.split(outer, constraint)]
            return _test(groups, whole, part)
    return None


def _test(groups: list[list[str]], whole: Callable[..., bool], part: Callable[..., bool]) -> Test:
    return lambda features: whole(part(name in features for name in group) for group in groups)
