"""A cluster with its Hadoop configuration, and the files that an operator would have of it."""

import json
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

import attrs

Plain = dict[str, Any]


@attrs.frozen
class Shape:
    """How large a cluster is. `leaves` are those of each of the `parents`."""

    nodes: int
    parents: int
    leaves: int
    apps: int
    containers: int


def size(gibibytes: int, vcores: int = 1) -> dict[str, int]:
    return {"memory": gibibytes * 1024, "vcores": vcores}


def write_case(case: Plain, folder: Path) -> None:
    """Write `state.json` and `conf/`. A case has the form that `tests/hadoop/reference/run` reads."""
    conf = folder / "conf"
    conf.mkdir(parents=True, exist_ok=True)
    (folder / "state.json").write_text(json.dumps(case["state"]))
    (conf / "yarn-site.xml").write_text(_as_xml(case["site"]))
    if "fair" in case:
        (conf / "fair-scheduler.xml").write_text(case["fair"])
    else:
        (conf / "capacity-scheduler.xml").write_text(_as_xml(case["capacity"]))


def _as_xml(properties: dict[str, str]) -> str:
    rows = "".join(
        f"  <property><name>{escape(key)}</name><value>{escape(value)}</value></property>\n"
        for key, value in properties.items()
    )
    return f"<configuration>\n{rows}</configuration>\n"
