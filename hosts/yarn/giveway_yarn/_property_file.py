"""Read the properties of one XML file, in the order written."""

import io
from pathlib import Path
from xml.sax import SAXParseException
from xml.sax.handler import ContentHandler
from xml.sax.xmlreader import AttributesImpl

import attrs
import defusedxml.sax
from defusedxml import EntitiesForbidden, ExternalReferenceForbidden

from giveway import InputError

MAX_MIB = 16


@attrs.define
class Property:
    path: Path
    line: int
    name: str = ""
    value: str = ""
    final: bool = False


def read_property_file(path: Path) -> list[Property]:
    collector = _Collector(path)
    content = _read_bytes(path)
    try:
        defusedxml.sax.parse(io.BytesIO(content), collector)
    except SAXParseException as error:
        raise collector.fault(f"not well-formed XML: {error.getMessage()}") from None
    except EntitiesForbidden as error:
        raise collector.fault(f"the entity {error.name!r} is not supported; write its text out") from None
    except ExternalReferenceForbidden as error:
        raise collector.fault(f"the reference to {error.sysid!r} is not supported; remove it") from None
    except InputError:
        raise
    except (LookupError, ValueError) as error:
        raise collector.fault(f"cannot read the declared encoding ({error}); save it as UTF-8") from None
    return collector.found


def _read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read((MAX_MIB << 20) + 1)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", str(path)) from None
    if len(content) > MAX_MIB << 20:
        raise InputError(f"larger than the limit of {MAX_MIB} MiB", str(path))
    return content


class _Collector(ContentHandler):
    """Like Hadoop, it keeps no track of nesting: a field belongs to the property that was opened last."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.found: list[Property] = []
        self._path = path
        self._open = Property(path, 0)
        self._text: list[str] = []

    def fault(self, cause: str) -> InputError:
        return InputError(cause, f"{self._path}, line {self._line()}")

    def startElement(self, name: str, attrs: AttributesImpl) -> None:
        match _without_prefix(name):
            case "property":
                self._open = Property(self._path, self._line())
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
                self._open = Property(self._path, 0)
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

    def _line(self) -> int:
        return self._locator.getLineNumber() or 1  # type: ignore[attr-defined]


def _without_prefix(tag: str) -> str:
    return tag.rpartition(":")[2]
