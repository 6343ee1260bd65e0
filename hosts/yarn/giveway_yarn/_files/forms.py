"""Reads properties in the forms that Ambari, EMR and a ResourceManager's REST API export."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from giveway_yarn._common.diagnostics import ConfError, Place
from giveway_yarn._common.text import abbreviated, quoted
from giveway_yarn._files.kinds import first_char, kind_of_json
from giveway_yarn._files.property_file import Property, PropertyFile

SITE, CAPACITY, TYPES, CORE = "yarn-site", "capacity-scheduler", "resource-types", "core-site"
UNNAMED = ""  # the form does not say which of Hadoop's files it stands for
FOR_VARIABLES = ("hdfs-site", "mapred-site")

_OF_YARN = (SITE, CAPACITY, TYPES, UNNAMED)
_FORMS = "EMR's classifications, Ambari's configurations, or the reply of /scheduler-conf or /conf"
_PAIR = re.compile(r"\s*([^\s=]+)(?:[ \t]+=[ \t]*|=)(.*)")


class _Section(NamedTuple):
    """One of Hadoop's files in an export."""

    name: str
    pairs: Sequence[tuple[Any, Any]]
    final: Mapping[str, Any] = {}
    from_store: bool = False


def read_json(path: Path, content: bytes) -> dict[str, PropertyFile]:
    """Return the properties in a JSON export, by the name of their Hadoop file without `.xml`."""
    try:
        if first_char(content) == b'"':  # Ambari's configs.sh leaves out the outer braces
            data = json.loads("{" + content.decode("utf-8-sig").rstrip().removesuffix(",") + "}")
        else:
            data = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise ConfError(Place(path), f"not valid JSON: {error}") from None
    try:
        sections = list(_sections(path, data, outermost=True))
    except RecursionError:
        raise ConfError(Place(path), f"it is nested too deeply; expected {_FORMS}") from None
    files = {}
    for name, pairs, final, from_store in sections:
        if name in files:
            raise ConfError(
                Place(path),
                f"it has {name or 'properties'} more than once",
                advice="keep the version that is in force",
            )
        if name in (*_OF_YARN, CORE, *FOR_VARIABLES):
            found = [each for key, value in pairs for each in _properties(path, key, value, final)]
            files[name] = PropertyFile(path, found, from_store)
    if not files.keys() & _OF_YARN:
        names = abbreviated([quoted(section.name) for section in sections])
        raise ConfError(Place(path), f"it has neither {SITE} nor {CAPACITY}{names and ', only '}{names}")
    return files


def read_pairs(path: Path, content: bytes) -> PropertyFile:
    """Return the properties in Ambari's text form, which has one KEY=VALUE on each line."""
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise ConfError(Place(path), "it is not XML, JSON or KEY=VALUE lines in UTF-8") from None
    found = []
    for number, line in _settings_in(text):
        if not (pair := _PAIR.fullmatch(line)):
            cause = "expected KEY=VALUE, as the file is neither XML nor JSON"
            raise ConfError(Place(path, number), cause, advice="begin a comment with #")
        found.append(Property(path, number, pair[1], pair[2]))
    if not found:
        raise ConfError(Place(path), "it has no properties")
    return PropertyFile(path, found)


def _settings_in(text: str) -> Iterator[tuple[int, str]]:
    """Yield the lines that are neither blank nor comments, with their numbers."""
    for number, line in enumerate(text.splitlines(), 1):
        if line.strip() and not line.lstrip().startswith(("#", "!")):
            yield number, line


def _sections(path: Path, data: object, *, outermost: bool = False) -> Iterator[_Section]:
    """Yield each file in an export, through whatever is wrapped around it."""
    match data:
        case {"property": [*rows]} | {"properties": [*rows]} if all(isinstance(row, dict) for row in rows):
            pairs = [(row.get("name", row.get("key")), row.get("value")) for row in rows]
            yield _Section(UNNAMED, pairs, from_store=True)
        case {"is_current": False} if not outermost:  # an earlier version of an Ambari service
            return
        case {"group_id": int(group)} if group > 0 and not outermost:  # Ambari's overrides for some hosts
            return
        case (
            {"type": str(name), "properties": dict()}
            | {"Classification": str(name)}
            | {"classification": str(name)}
        ):
            yield _section(name, data)
        case [*entries]:
            for entry in entries:
                yield from _sections(path, entry)
        case (
            {"items": inside}
            | {"configuration": inside}
            | {"configurations": inside}
            | {"Configurations": inside}
            | {"Cluster": {"Configurations": inside}}
            | {"Clusters": {"desired_config": inside}}
            | {"Clusters": {"desired_configs": list(inside) | ({"type": _} as inside)}}
        ):
            yield from _sections(path, inside)
        case {"properties": dict()}:
            yield _section(UNNAMED, data)
        case dict() if _is_by_name(data, outermost=outermost):
            for name, body in data.items():
                wrapped = "properties" in body or "properties_attributes" in body
                yield _section(name, body if wrapped else {"properties": body})
        case _ if not outermost:
            raise ConfError(Place(path), f"an entry lacks its type or its properties; expected {_FORMS}")
        case _:
            kind = kind_of_json(data)
            raise ConfError(Place(path), f"it is {kind}; expected {_FORMS}" if kind else f"expected {_FORMS}")


def _is_by_name(data: Mapping[str, object], *, outermost: bool) -> bool:
    """Say whether an object has files under their names, as Ambari's blueprints do."""
    all_objects = all(isinstance(body, dict) for body in data.values())
    return all_objects and (not outermost or SITE in data or CAPACITY in data)


def _section(name: str, body: object) -> _Section:
    match body:
        case {"properties": dict(values), "properties_attributes": {"final": dict(final)}}:
            return _Section(name, list(values.items()), final)
        case {"properties": dict(values)} | {"Properties": dict(values)}:
            return _Section(name, list(values.items()))
    return _Section(name, [])


def _properties(path: Path, key: object, value: object, final: Mapping[str, Any]) -> Iterator[Property]:
    """Yield one property, or all those of Ambari's editor, whose text may be the value of a single key."""
    if key != CAPACITY or not isinstance(value, str):
        yield _property(path, key, value, final)
    elif value != "null":
        for number, line in _settings_in(value):
            if not (pair := _PAIR.fullmatch(line)):
                raise ConfError(
                    Place(path, key=CAPACITY), f"expected KEY=VALUE in line {number} of this value"
                )
            yield _property(path, pair[1], pair[2], final)


def _property(path: Path, key: object, value: object, final: Mapping[str, Any]) -> Property:
    if not isinstance(key, str) or isinstance(value, dict | list):
        raise ConfError(Place(path), f"the property {key!r:.120} needs a name and a value that are text")
    if value is None:
        text = ""
    elif isinstance(value, str):
        text = value
    else:
        text = json.dumps(value)
    return Property(path, 0, key.strip(), text, final.get(key) in ("true", True))
