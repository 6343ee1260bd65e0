"""The allocation file as elements that know their place and can read their text."""

import re
from pathlib import Path
from xml.sax.xmlreader import AttributesImpl

import attrs

from giveway import InputError
from giveway_yarn._files._xml import XmlReader
from giveway_yarn._units import FLOAT, LARGEST
from giveway_yarn._wording import quoted

_WHOLE = re.compile(r"[-+]?[0-9]{1,19}")


@attrs.define(eq=False)
class Element:
    """`warnings` is one list for the whole file."""

    path: Path | str  # an override has its name here, and no line
    line: int
    tag: str
    warnings: list[str]
    attributes: dict[str, str] = attrs.Factory(dict)
    children: list["Element"] = attrs.Factory(list)
    chunks: list[str] = attrs.Factory(list)

    def text(self) -> str:
        if not self.chunks:
            raise self.fault("is empty; give it a value, or remove it")
        return "".join(self.chunks).strip()

    def integer(self, *, bits: int) -> int:
        if not _WHOLE.fullmatch(text := self.text()):
            raise self.fault(f"{quoted(text)} is not a whole number")
        if not -(1 << bits - 1) <= int(text) < 1 << bits - 1:
            raise self.fault(f"{text} is too large")
        return min(int(text), LARGEST)

    def number(self) -> float:
        if not (match := FLOAT.fullmatch(text := self.text())):
            raise self.fault(f"{quoted(text)} is not a number")
        if (value := float(match[1])) > LARGEST:
            raise self.fault(f"{quoted(text)} is too large")
        return value

    def fault(self, cause: str) -> InputError:
        return InputError(cause, self._place())

    def warn(self, remark: str) -> None:
        self.warnings.append(f"{self._place()}: {remark}.")

    def tolerate(self, cause: str) -> None:
        """Note a fault that stops a ResourceManager, but leaves no doubt about the answer."""
        self.warn(f"Hadoop would refuse to start: {cause}")

    def skip(self) -> None:
        self.warn("Hadoop knows no such element here, and ignores it")

    def _place(self) -> str:
        return f"{self.path}, line {self.line}, {self.tag[:120]}" if self.line else str(self.path)


def read_allocations(path: Path) -> Element:
    if not path.exists():
        missing = f"{path}: there is no such file, so no queue is declared and each has the defaults."
        return Element(path, 0, "allocations", [missing])
    builder = _Builder(path)
    builder.read(forbid_doctype=True)
    [top] = builder.document.children
    if top.tag != "allocations":
        raise top.fault("the outermost element must be <allocations>")
    return top


class _Builder(XmlReader):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.document = Element(path, 0, "", [])
        self._open = [self.document]

    def startElement(self, name: str, attrs: AttributesImpl) -> None:
        if name.endswith(":include"):
            target = quoted(attrs.get("href", ""))
            raise self.fault(
                f"Hadoop does not follow the include of {target} in this file; copy its elements in"
            )
        element = Element(self.path, self.line, name, self.document.warnings, dict(attrs.items()))
        self._open[-1].children.append(element)
        self._open.append(element)

    def characters(self, content: str) -> None:
        self._open[-1].chunks.append(content)

    def endElement(self, name: str) -> None:
        self._open.pop()
