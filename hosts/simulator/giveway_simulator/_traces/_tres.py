"""Slurm's lists of resources: trackable ones (TRES), and the older generic ones (GRES)."""

import re

_SCALED = re.compile(r"(\d{1,20}(?:\.\d{1,20})?)([KMGTP])")
# Some versions print the id of the GPU plugin in place of its name.
_GPUS = re.compile(r"(?:per_(?P<per>[a-z]+):)?(?:gres[:/])?(?:gpu|7696487)(?P<rest>[:=].*)?")


def plain_count(text: str, per: int = 1) -> str:
    """Multiply out a suffix such as K or G, and divide by `per`. Other text is returned as it is."""
    scaled = _SCALED.fullmatch(text.upper())
    if not scaled:
        return text
    factor = 1024 ** ("KMGTP".index(scaled[2]) + 1)
    return str(round(float(scaled[1]) * factor / per))


def read_tres(text: str) -> dict[str, str]:
    """Return the cpu, gpu, memory and nodes of a list such as `cpu=4,mem=8G,node=1,gres/gpu=2`."""
    tres = dict(item.strip().partition("=")[::2] for item in text.lower().split(","))
    # The count without a type is of all types; a site may track only the typed ones.
    typed = [
        int(n) for name, n in tres.items() if name.startswith("gres/gpu:") and n.isdecimal() and len(n) < 10
    ]
    return {
        "cpu": plain_count(tres.get("cpu", "")),
        "gpu": plain_count(tres.get("gres/gpu", str(sum(typed)) if typed else "")),
        "memory": plain_count(tres.get("mem", ""), per=2**20),
        "nodes": plain_count(tres.get("node", "")),
    }


def count_gres(text: str) -> tuple[int, bool | None]:
    """Count the GPUs in a list such as `gpu:a100:4,mic:1`, and whether it says they are per node."""
    typed, untyped, per_node = 0, 0, None
    for item in re.sub(r"\([^()]*\)", "", text.lower()).split(","):
        if not (gpus := _GPUS.fullmatch(item.strip())):
            continue
        if gpus["per"] not in (None, "node", "job"):
            raise ValueError(
                f"the GPUs of each {gpus['per']} do not give the job's; export AllocTRES instead"
            )
        if gpus["per"]:
            per_node = gpus["per"] == "node"
        parts = re.split("[:=]", gpus["rest"] or "")[1:]
        number = plain_count(parts[-1]) if parts else ""
        has_number = number.isdecimal() and len(number) < 13
        if not has_number and (len(parts) > 1 or re.fullmatch(r"[\d.+-]+", number)):
            raise ValueError("expected GPUs such as gpu:4 or gpu:a100:4")
        count = int(number) if has_number else 1
        if len(parts) > has_number:
            typed += count
        else:
            untyped += count
    return max(typed, untyped), per_node
