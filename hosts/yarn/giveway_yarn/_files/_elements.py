"""The allocation file as elements that know their place and can read their text."""

import re
from pathlib import Path
from xml.sax.xmlreader import AttributesImpl

import attrs

from giveway_yarn._common.diagnostics import Place, Refusal, Remark
from giveway_yarn._common.text import quoted
from giveway_yarn._common.units import FLOAT, LARGEST
from giveway_yarn._files._xml import PUT_IT_THERE, XmlReader

FILL_IT = "give it a value, or remove it"

_WHOLE = re.compile(r"[-+]?[0-9]{1,19}")


@attrs.define(eq=False)
class Element:
    """`remarks` is one list for the whole file."""

    place: Place
    tag: str
    remarks: list[Remark]
    attributes: dict[str, str] = attrs.Factory(dict)
    children: list["Element"] = attrs.Factory(list)
    chunks: list[str] = attrs.Factory(list)

    def text(self) -> str:
        if not self.chunks:
            raise self.fault("is empty", advice=FILL_IT)
        return "".join(self.chunks).strip()

    def integer(self, *, bits: int) -> int:
        if not _WHOLE.fullmatch(text := self.text()):
            raise self.fault(f"{quoted(text)} is not a whole number", "write a plain number")
        if not -(1 << bits - 1) <= int(text) < 1 << bits - 1:
            raise self.fault(f"{text} is too large")
        return min(int(text), LARGEST)

    def number(self) -> float:
        if not (match := FLOAT.fullmatch(text := self.text())):
            raise self.fault(f"{quoted(text)} is not a number", "write a plain number")
        if (value := float(match[1])) > LARGEST:
            raise self.fault(f"{quoted(text)} is too large")
        return value

    def fault(self, cause: str, remedy: str = "", *, advice: str = "") -> Refusal:
        return Refusal(self.place, cause, remedy, advice)

    def tolerate(self, cause: str, remedy: str = "") -> None:
        self.remarks.append(Remark.tolerated(self.place, cause, remedy))

    def note_ignored(self, problem: str, remedy: str = "", *, advice: str = "") -> None:
        self.remarks.append(Remark("ignored", self.place, problem, remedy, advice))


def read_allocations(path: Path) -> Element:
    if not path.exists():
        missing = Element(Place(path), "allocations", [])
        problem = "there is no such file, so no queue is declared and each has the defaults"
        missing.note_ignored(problem, PUT_IT_THERE)
        return missing
    builder = _Builder(path)
    builder.read(forbid_doctype=True)
    [top] = builder.document.children
    if top.tag != "allocations":
        raise top.fault("the outermost element must be <allocations>")
    return top


class _Builder(XmlReader):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.document = Element(Place(path), "", [])
        self._open = [self.document]

    def startElement(self, name: str, attrs: AttributesImpl) -> None:
        if name.endswith(":include"):
            target = quoted(attrs.get("href", ""))
            raise self.fault(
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
