"""Parse one XML file safely, with the line of every fault."""

import io
from pathlib import Path
from xml.sax import SAXParseException
from xml.sax.handler import ContentHandler

import defusedxml.sax
from defusedxml import DTDForbidden, EntitiesForbidden, ExternalReferenceForbidden

from giveway import InputError
from giveway_yarn._common.diagnostics import ConfError, Place
from giveway_yarn._files.kinds import first_char, kind_of_content

MAX_MIB = 16
PUT_IT_THERE = "put the file there, readable"
PUT_THE_RIGHT_ONE = "put the right file there"


class Malformed(ConfError):
    """A file that is not XML, which Hadoop cannot parse either."""


class XmlReader(ContentHandler):
    """Parses a file and turns the parser's errors into ours. A subclass handles the parser's events."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.path = path

    def read(self, *, forbid_doctype: bool = False) -> None:
        content = read_bytes(self.path)
        kind = "JSON" if first_char(content) in (b"{", b"[") else kind_of_content(self.path, content)
        if kind:
            raise Malformed(Place(self.path), f"it is {kind}, not Hadoop's XML", PUT_THE_RIGHT_ONE)
        try:
            defusedxml.sax.parse(io.BytesIO(content), self, forbid_dtd=forbid_doctype)
        except SAXParseException as error:
            cause = f"not well-formed XML: {error.getMessage()}"
            raise Malformed(Place(self.path, self.line), cause, "mend the XML at this line") from None
        except DTDForbidden:
            raise self.error("Hadoop allows no DOCTYPE in this file", advice="remove it") from None
        except EntitiesForbidden as error:
            raise self.error(
                f"the entity {error.name!r} is not supported", advice="write its text out"
            ) from None
        except ExternalReferenceForbidden as error:
            raise self.error(
                f"the reference to {error.sysid!r} is not supported", advice="remove it"
            ) from None
        except InputError:
            raise
        except (LookupError, ValueError) as error:
            raise self.error(
                f"cannot read the declared encoding ({error})", advice="save it as UTF-8"
            ) from None

    @property
    def line(self) -> int:
        return self._locator.getLineNumber() or 1  # type: ignore[attr-defined]

    def error(self, cause: str, remedy: str = "", *, advice: str = "") -> ConfError:
        """Return an error at the line being parsed, for the caller to raise."""
        return ConfError(Place(self.path, self.line), cause, remedy, advice)


def read_bytes(path: Path) -> bytes:
    """Return a file's content, or raise if it is unreadable or too large."""
    try:
        with path.open("rb") as file:
            content = file.read((MAX_MIB << 20) + 1)
    except OSError as error:
        raise ConfError(Place(path), f"cannot be read: {error.strerror}", PUT_IT_THERE) from None
    if len(content) > MAX_MIB << 20:
        raise ConfError(Place(path), f"larger than the limit of {MAX_MIB} MiB")
    return content
