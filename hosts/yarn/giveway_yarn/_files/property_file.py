"""Read the properties of one XML file, in the order written."""

import os
from pathlib import Path
from xml.sax.xmlreader import AttributesImpl

import attrs

from giveway import InputError
from giveway_yarn._common.diagnostics import ConfError, Place
from giveway_yarn._files.kinds import kind_of_xml
from giveway_yarn._files.xml import PUT_IT_THERE, PUT_THE_RIGHT_ONE, XmlReader

MAX_INCLUDES = 32


@attrs.define
class Property:
    """One property as it is written, with its file and line."""

    path: Path
    line: int  # 0 in a form that has no lines
    name: str = ""
    value: str = ""
    final: bool = False


@attrs.frozen
class PropertyFile:
    """The properties of one file, in the order written."""

    path: Path
    properties: list[Property]
    from_store: bool = False  # it may be a reply of /scheduler-conf


def read_property_file(path: Path) -> PropertyFile:
    """Read a file of properties, and the files that it includes from the same folder."""
    found: list[Property] = []
    collector = _Collector(path, found, [path.name])
    collector.read()
    # Hadoop takes properties under any outermost element.
    if not found and collector.outermost != "configuration":
        cause = f"it is {kind_of_xml(collector.outermost)}, and has no properties"
        advice = "the queues' settings are in the reply of /ws/v1/cluster/scheduler-conf"
        raise ConfError(
            Place(path), cause, PUT_THE_RIGHT_ONE, advice if collector.outermost == "scheduler" else ""
        )
    return PropertyFile(path, found)


class _Collector(XmlReader):
    """Collects properties from the parser's events.

    Like Hadoop, it ignores nesting: a field belongs to the property that was opened last.
    """

    def __init__(self, path: Path, found: list[Property], opened: list[str]) -> None:
        super().__init__(path)
        self.outermost = ""
        self._found = found
        self._opened = opened
        self._missing: InputError | None = None  # an include, unless a fallback follows
        self._open = Property(path, 0)
        self._text: list[str] = []

    def startElement(self, name: str, attrs: AttributesImpl) -> None:
        self.outermost = self.outermost or _without_prefix(name)
        match _without_prefix(name):
            case "property":
                self._open = Property(self.path, self.line)
                for field, text in attrs.items():
                    self._fill(field, text)
            case "name" | "value" | "final":
                self._text = []
            case "include":
                self._include(attrs.get("href", ""))
            case "fallback":
                self._missing = None

    def characters(self, content: str) -> None:
        self._text.append(content)

    def endElement(self, name: str) -> None:
        match _without_prefix(name):
            case "property":
                if self._open.name:
                    self._found.append(self._open)
                self._open = Property(self.path, 0)
            case "name" | "value" | "final" as field:
                self._fill(field, "".join(self._text))
                self._text = []
            case "include" if self._missing:
                raise self._missing

    def _include(self, href: str) -> None:
        """Read an included file. Only files in the same folder are followed, and each only once."""
        subject, folder = f"the include of {href[:120]!r}", self.path.parent
        name = href.removeprefix("./").removeprefix(f"{folder.absolute()}/")
        if not name or any(sign in name for sign in "/\\:"):
            raise self.error(
                f"{subject} is not followed", advice="put the file in this folder and give its name alone"
            )
        if name in self._opened:
            raise self.error(f"{subject} would read that file a second time")
        if len(self._opened) > MAX_INCLUDES:
            raise self.error(f"{subject} is past the limit of {MAX_INCLUDES} includes")
        self._opened.append(name)
        if os.path.isfile(folder / name):
            _Collector(folder / name, self._found, self._opened).read()
        else:
            self._missing = self.error(f"{subject} finds no such file in this folder", PUT_IT_THERE)

    def _fill(self, field: str, text: str) -> None:
        if field == "name" and text:
            self._open.name = text.strip()
        elif field == "value" and text:
            self._open.value = text
        elif field == "final":
            self._open.final = text == "true"


def _without_prefix(tag: str) -> str:
    return tag.rpartition(":")[2]
