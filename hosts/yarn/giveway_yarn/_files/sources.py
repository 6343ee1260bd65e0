"""Which files stand behind a path: a folder's, or one file and those beside it."""

import re
from pathlib import Path

import attrs

from giveway_yarn._files import _forms as forms
from giveway_yarn._files._keys import PREFIX
from giveway_yarn._files._property_file import PropertyFile, read_property_file
from giveway_yarn._files._xml import XmlReader, read_bytes

SCHEDULER = "yarn.resourcemanager.scheduler.class"

# Past a byte order mark and white space, in any of the encodings that XML and JSON allow.
_FIRST_SIGN = re.compile(rb"[\xef\xbb\xbf\xfe\xff\0\s]*(.?)", re.DOTALL)


@attrs.frozen
class Sources:
    """`capacity` or `allocations` is the scheduler's own file, if that was what the path named."""

    folder: Path
    site: PropertyFile | None
    types: PropertyFile | None
    capacity: PropertyFile | None = None
    allocations: Path | None = None


def find_sources(path: Path) -> Sources:
    if path.is_dir():
        return Sources(path, read_property_file(path / "yarn-site.xml"), _beside(path, forms.TYPES))
    folder, given = path.parent, _read_one(path)
    site, types = (given.get(name) or _beside(folder, name) for name in (forms.SITE, forms.TYPES))
    return Sources(folder, site, types, given.get(forms.CAPACITY), None if given else path)


def _beside(folder: Path, name: str) -> PropertyFile | None:
    return read_property_file(path) if (path := folder / f"{name}.xml").exists() else None


def _read_one(path: Path) -> dict[str, PropertyFile]:
    """Nothing for an allocation file, which has no properties."""
    content = read_bytes(path)
    sign = match[1] if (match := _FIRST_SIGN.match(content)) else b""
    if sign in (b"{", b"["):
        files = forms.read_json(path, content)
    elif sign != b"<":
        files = {forms.UNNAMED: forms.read_pairs(path, content)}
    elif _Outermost.of(path) == "allocations":
        return {}
    else:
        files = {forms.UNNAMED: read_property_file(path)}
    return {name or _role(file): file for name, file in files.items()}


def _role(file: PropertyFile) -> str:
    if file.path.stem in (forms.SITE, forms.CAPACITY):
        return file.path.stem
    keys = {entry.name for entry in file.properties}
    of_capacity = SCHEDULER not in keys and any(key.startswith(PREFIX) for key in keys)
    return forms.CAPACITY if of_capacity else forms.SITE


class _Outermost(XmlReader):
    tag = ""

    @classmethod
    def of(cls, path: Path) -> str:
        reader = cls(path)
        reader.read()
        return reader.tag

    def startElement(self, name: str, attrs: object) -> None:
        self.tag = self.tag or name
