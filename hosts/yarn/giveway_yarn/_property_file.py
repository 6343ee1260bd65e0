"""Read the properties of one XML file, in the order written."""

from pathlib import Path
from xml.sax.xmlreader import AttributesImpl

import attrs

from giveway_yarn._xml import XmlReader


@attrs.define
class Property:
    path: Path
    line: int
    name: str = ""
    value: str = ""
    final: bool = False


def read_property_file(path: Path) -> list[Property]:
    collector = _Collector(path)
    collector.read()
    return collector.found


class _Collector(XmlReader):
    """Like Hadoop, it keeps no track of nesting: a field belongs to the property that was opened last."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.found: list[Property] = []
        self._open = Property(path, 0)
        self._text: list[str] = []

    def startElement(self, name: str, attrs: AttributesImpl) -> None:
        match _without_prefix(name):
            case "property":
                self._open = Property(self.path, self.line)
                for field, text in attrs.items():
                    self._fill(field, text)
            case "name" | "value" | "final":
                self._text = []
            case "include":
                target = attrs.get("href", "")
                raise self.fault(f"the include of {target!r} is not supported; copy its properties in")

    def characters(self, content: str) -> None:
        self._text.append(content)

    def endElement(self, name: str) -> None:
        match _without_prefix(name):
            case "property":
                if self._open.name:
                    self.found.append(self._open)
                self._open = Property(self.path, 0)
            case "name" | "value" | "final" as field:
                self._fill(field, "".join(self._text))
                self._text = []

    def _fill(self, field: str, text: str) -> None:
        if field == "name" and text:
            self._open.name = text.strip()
        elif field == "value" and text:
            self._open.value = text
        elif field == "final":
            self._open.final = text == "true"


def _without_prefix(tag: str) -> str:
    return tag.rpartition(":")[2]
