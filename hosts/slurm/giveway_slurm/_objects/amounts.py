"""Slurm's ways of writing GPUs and other amounts."""

import functools
import re
from collections import Counter
from collections.abc import Mapping

_MEBIBYTES = {"K": 2**-10, "": 1, "M": 1, "G": 2**10, "T": 2**20, "P": 2**30}


@functools.lru_cache(maxsize=4096)
def gres_amounts(text: str) -> Mapping[str, int]:
    """Read a list such as `gpu:a100:4(S:0-1)` or `cpu=2,gres/gpu=2`.

    GPUs of a type count twice: as `gpu`, and as `gpu:TYPE`. Of any other resource only the name is kept.
    """
    amounts = Counter[str]()
    for entry in filter(None, re.sub(r"\([^)]*\)+", "", text).split(",")):
        name, *rest = filter(None, re.split("[:=]", re.sub("^gres[/:]", "", entry)))
        if name != "gpu":
            amounts[name] = 0
            continue
        count = int(rest.pop()) if rest and rest[-1].isdecimal() else 1
        amounts["gpu"] += count
        if rest:
            amounts[f"gpu:{rest[0]}"] += count
    return dict(amounts)


def is_gpu(dimension: str) -> bool:
    return dimension.partition(":")[0] == "gpu"


def gpu_amounts(text: str) -> dict[str, int]:
    """Read only the GPUs of such a list."""
    return {name: count for name, count in gres_amounts(text).items() if is_gpu(name)}


@functools.lru_cache(maxsize=4096)
def tres_amounts(text: str) -> Mapping[str, int]:
    """Read a list such as `cpu=8,mem=1.50G,gres/gpu=2`, under giveway's names and with memory in MiB."""
    amounts = {}
    for entry in filter(None, text.split(",")):
        if not (found := re.fullmatch(r"(?:gres/)?(.+)=(\d+(?:\.\d+)?)([KMGTP]?)", entry)):
            raise ValueError(f"expected a name and an amount, found {entry!r}")
        amounts["memory" if found[1] == "mem" else found[1]] = round(float(found[2]) * _MEBIBYTES[found[3]])
    return amounts
