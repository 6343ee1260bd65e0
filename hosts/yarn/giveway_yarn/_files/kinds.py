"""Tells what a file is when it is not the configuration that was expected."""

import re
from collections.abc import Collection
from pathlib import Path

# Past a byte order mark and white space, in any of the encodings that XML and JSON allow.
_FIRST_CHAR = re.compile(rb"[\xef\xbb\xbf\xfe\xff\0\s]*(.?)", re.DOTALL)
_WEB_PAGE = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:!doctype html|html)\b", re.IGNORECASE)
_ARCHIVES = (b"PK\x03\x04", b"\x1f\x8b")

_REPLIES = {
    "scheduler": "scheduler",
    "apps": "apps",
    "app": "apps/APP",
    "appAttempts": "apps/APP/appattempts",
    "container": "apps/APP/appattempts/ATTEMPT/containers",
    "containers": "apps/APP/appattempts/ATTEMPT/containers",
    "nodes": "nodes",
    "nodeLabelInfo": "get-node-labels",
    "nodeLabelsInfo": "get-node-labels",
    "clusterInfo": "info",
    "clusterMetrics": "metrics",
}
# By the outermost element of XML, or a key at the top of JSON.
_BY_TOP = {
    **{top: f"the reply of /ws/v1/cluster/{path}" for top, path in _REPLIES.items()},
    "RemoteException": "an error from a ResourceManager",
    "allocations": "the Fair Scheduler's allocation file",
    "configuration": "a file of properties",
}
_BY_PREFIX = {
    "log4j.": "a log4j configuration",
    "dfs.": "HDFS's configuration",
    "mapreduce.": "MapReduce's configuration",
    "fs.": "Hadoop's core configuration",
    "spark.": "Spark's configuration",
}


def first_char(content: bytes) -> bytes:
    return match[1] if (match := _FIRST_CHAR.match(content)) else b""


def kind_of_content(path: Path, content: bytes) -> str:
    """Return what a file is if it can be no configuration in any form, or else ""."""
    if _WEB_PAGE.match(content):
        return "a web page"
    if content.startswith(_ARCHIVES):
        return "a compressed file or an archive"
    if path.suffix == ".toml" and first_char(content) != b"<" and b"yarn." not in content:
        return "TOML, as a policy for --policy is"
    return ""


def kind_of_xml(tag: str) -> str:
    return _BY_TOP.get(tag) or f"XML with the outermost element <{tag[:120]}>"


def kind_of_json(data: object) -> str:
    """Return what a JSON document is, or "" if that is not known."""
    match data:
        case {"nodes": list()}:
            return "a state file"
        case {"plugins": dict()} | {"queues": dict()}:
            return "a policy, as --policy takes"
        case {"Clusters": {"desired_configs": dict()}}:
            return "Ambari's list of the versions in force, without their properties"
        case {"status": int(), "message": str()}:
            return "an error from a server"
        case dict():
            return next((kind for top, kind in _BY_TOP.items() if top in data), "")
    return ""


def kind_of_keys(keys: Collection[str]) -> str:
    """Return what a file of properties is if they are not for a ResourceManager, or else ""."""
    # Other programs' files have a few keys of YARN too, so only these prove the kind.
    if any(
        key.startswith(("yarn.scheduler.", "yarn.resourcemanager.", "yarn.resource-types")) for key in keys
    ):
        return ""
    of_yarn = sum(key.startswith("yarn.") and not key.startswith("yarn.app.") for key in keys)
    counts = {kind: sum(key.startswith(prefix) for key in keys) for prefix, kind in _BY_PREFIX.items()}
    likeliest = max(counts, key=counts.__getitem__)
    if counts[likeliest] > of_yarn:
        return likeliest
    return "" if of_yarn else "a file without any key of YARN"
