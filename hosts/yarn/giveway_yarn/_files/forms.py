"""Reads properties in the forms that Ambari, EMR and a ResourceManager's REST API export."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from giveway_yarn._common.diagnostics import ConfError, Place
from giveway_yarn._files.property_file import Property, PropertyFile

SITE, CAPACITY, TYPES = "yarn-site", "capacity-scheduler", "resource-types"
UNNAMED = ""  # the form does not say which of Hadoop's files it stands for

_FORMS = "EMR's classifications, Ambari's items, or the reply of /scheduler-conf or /conf"
_PAIR = re.compile(r"\s*([^\s=]+)(?:[ \t]+=[ \t]*|=)(.*)")


def read_json(path: Path, content: bytes) -> dict[str, PropertyFile]:
    """Return the properties in a JSON export, by the name of their Hadoop file without `.xml`."""
    try:
        data = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise ConfError(Place(path), f"not valid JSON: {error}") from None
    files = {}
    for name, pairs, final in _sections(path, data):
        if name in files:
            raise ConfError(
                Place(path), f"it has {name} more than once", advice="keep the version that is in force"
            )
        if name in (SITE, CAPACITY, TYPES, UNNAMED):
            files[name] = PropertyFile(path, [_property(path, key, value, final) for key, value in pairs])
    if not files:
        raise ConfError(Place(path), f"it has neither {SITE} nor {CAPACITY}")
    return files


def read_pairs(path: Path, content: bytes) -> PropertyFile:
    """Return the properties in Ambari's text form, which has one KEY=VALUE on each line."""
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise ConfError(Place(path), "it is not XML, JSON or KEY=VALUE lines in UTF-8") from None
    found = []
    for number, line in enumerate(text.splitlines(), 1):
        if line.lstrip().startswith(("#", "!")) or not line.strip():
            continue
        if not (pair := _PAIR.fullmatch(line)):
            cause = "expected KEY=VALUE, as the file is neither XML nor JSON"
            raise ConfError(Place(path, number), cause, advice="begin a comment with #")
        found.append(Property(path, number, pair[1], pair[2]))
    if not found:
        raise ConfError(Place(path), "it has no properties")
    return PropertyFile(path, found)


def _sections(path: Path, data: object) -> Iterator[tuple[str, list[tuple[Any, Any]], dict[str, Any]]]:
    """Yield each file in an export as its name, its keys and values, and its `final` marks."""
    match data:
        case {"property": [*rows]} | {"properties": [*rows]} if all(isinstance(row, dict) for row in rows):
            yield UNNAMED, [(row.get("name", row.get("key")), row.get("value")) for row in rows], {}
        case [*sections] | {"items": [*sections]} | {"Configurations": [*sections]}:
            for section in sections:
                yield _section(path, section)
        case _:
            raise ConfError(Place(path), f"expected {_FORMS}")


def _section(path: Path, section: object) -> tuple[str, list[tuple[Any, Any]], dict[str, Any]]:
    match section:
        case {"type": str(name), "properties": dict(values), "properties_attributes": {"final": dict(final)}}:
            return name, list(values.items()), final
        case {"type": str(name), "properties": dict(values)} | {
            "Classification": str(name),
            "Properties": dict(values),
        }:
            return name, list(values.items()), {}
        case {"Classification": str(name)}:
            return name, [], {}
    raise ConfError(Place(path), f"an entry lacks its type or its properties; expected {_FORMS}")


def _property(path: Path, key: object, value: object, final: dict[str, Any]) -> Property:
    if not isinstance(key, str) or isinstance(value, dict | list):
        raise ConfError(Place(path), f"the property {key!r:.120} needs a name and a value that are text")
    if value is None:
        text = ""
    elif isinstance(value, str):
        text = value
    else:
        text = json.dumps(value)
    return Property(path, 0, key.strip(), text, final.get(key) == "true")
