"""Reads the Fair Scheduler's allocation file as a tree of elements that know their place."""

import re
from pathlib import Path
from xml.sax.xmlreader import AttributesImpl

import attrs

from giveway_yarn._common.diagnostics import ConfError, Place, Remark
from giveway_yarn._common.text import quoted
from giveway_yarn._common.units import FLOAT, LARGEST
from giveway_yarn._files.kinds import kind_of_xml
from giveway_yarn._files.xml import PUT_IT_THERE, PUT_THE_RIGHT_ONE, XmlReader

FILL_IT = "give it a value, or remove it"

_WHOLE = re.compile(r"[-+]?[0-9]{1,19}")


@attrs.define(eq=False)
class Element:
    """One XML element, with methods that read its text as a value. All elements share one `remarks`."""

    place: Place
    tag: str
    remarks: list[Remark]
    attributes: dict[str, str] = attrs.Factory(dict)
    children: list["Element"] = attrs.Factory(list)
    chunks: list[str] = attrs.Factory(list)

    def text(self) -> str:
        if not self.chunks:
            raise self.error("is empty", advice=FILL_IT)
        return "".join(self.chunks).strip()

    def integer(self, *, bits: int) -> int:
        """Return the text as a signed integer of at most this many bits."""
        text = self.text()
        if not _WHOLE.fullmatch(text):
            raise self.error(f"{quoted(text)} is not a whole number", "write a plain number")
        if not -(1 << bits - 1) <= int(text) < 1 << bits - 1:
            raise self.error(f"{text} is too large")
        return min(int(text), LARGEST)

    def number(self) -> float:
        text = self.text()
        match = FLOAT.fullmatch(text)
        if not match:
            raise self.error(f"{quoted(text)} is not a number", "write a plain number")
        value = float(match[1])
        if value > LARGEST:
            raise self.error(f"{quoted(text)} is too large")
        return value

    def error(self, cause: str, remedy: str = "", *, advice: str = "") -> ConfError:
        """Return an error at this element, for the caller to raise."""
        return ConfError(self.place, cause, remedy, advice)

    def note_refused(self, cause: str, remedy: str = "") -> None:
        """Remark that Hadoop would refuse to start because of this element."""
        self.remarks.append(Remark.refused_at_startup(self.place, cause, remedy))

    def note_ignored(self, problem: str, remedy: str = "", *, advice: str = "") -> None:
        self.remarks.append(Remark("ignored", self.place, problem, remedy, advice))


def read_allocations(path: Path) -> Element:
    """Return the file's outermost element. A missing file counts as empty, with a remark."""
    if not path.exists():
        missing = Element(Place(path), "allocations", [])
        problem = "there is no such file, so no queue is declared and each has the defaults"
        missing.note_ignored(problem, PUT_IT_THERE)
        return missing
    builder = _Builder(path)
    builder.read(forbid_doctype=True)
    [top] = builder.document.children
    if top.tag != "allocations":
        cause = f"the outermost element must be <allocations>, but this is {kind_of_xml(top.tag)}"
        raise top.error(cause, PUT_THE_RIGHT_ONE)
    return top


class _Builder(XmlReader):
    """Builds the tree of elements from the parser's events."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.document = Element(Place(path), "", [])
        self._open = [self.document]

    def startElement(self, name: str, attrs: AttributesImpl) -> None:
        if name.endswith(":include"):
            target = quoted(attrs.get("href", ""))
            raise self.error(
                f"Hadoop does not follow the include of {target} in this file", advice="copy its elements in"
            )
        place = Place(self.path, self.line, name[:120])
        element = Element(place, name, self.document.remarks, dict(attrs.items()))
        self._open[-1].children.append(element)
        self._open.append(element)

    def characters(self, content: str) -> None:
        self._open[-1].chunks.append(content)

    def endElement(self, name: str) -> None:
        self._open.pop()
