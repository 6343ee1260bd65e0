"""Finds the files of a configuration: those in a folder, or one file and those beside it."""

import re
from pathlib import Path

import attrs

from giveway_yarn._files import forms
from giveway_yarn._files.keys import PREFIX
from giveway_yarn._files.property_file import PropertyFile, read_property_file
from giveway_yarn._files.xml import XmlReader, read_bytes

SCHEDULER = "yarn.resourcemanager.scheduler.class"

# Past a byte order mark and white space, in any of the encodings that XML and JSON allow.
_FIRST_CHAR = re.compile(rb"[\xef\xbb\xbf\xfe\xff\0\s]*(.?)", re.DOTALL)


@attrs.frozen
class Sources:
    """The files found. `capacity` or `allocations` is set only if the path named that file."""

    folder: Path
    site: PropertyFile | None
    types: PropertyFile | None
    capacity: PropertyFile | None = None
    allocations: Path | None = None


def find_sources(path: Path) -> Sources:
    if path.is_dir():
        return Sources(path, read_property_file(path / "yarn-site.xml"), _read_if_present(path, forms.TYPES))
    folder, given = path.parent, _read_one(path)
    site, types = (given.get(name) or _read_if_present(folder, name) for name in (forms.SITE, forms.TYPES))
    return Sources(folder, site, types, given.get(forms.CAPACITY), None if given else path)


def _read_if_present(folder: Path, name: str) -> PropertyFile | None:
    return read_property_file(path) if (path := folder / f"{name}.xml").exists() else None


def _read_one(path: Path) -> dict[str, PropertyFile]:
    """Return the properties in a file of any form, by Hadoop's file name. An allocation file has none."""
    content = read_bytes(path)
    first_char = match[1] if (match := _FIRST_CHAR.match(content)) else b""
    if first_char in (b"{", b"["):
        files = forms.read_json(path, content)
    elif first_char != b"<":
        files = {forms.UNNAMED: forms.read_pairs(path, content)}
    elif _OutermostTag.of(path) == "allocations":
        return {}
    else:
        files = {forms.UNNAMED: read_property_file(path)}
    return {name or _guess_file_name(file): file for name, file in files.items()}


def _guess_file_name(file: PropertyFile) -> str:
    """Return which of Hadoop's files this one stands for, from its name or else from its keys."""
    if file.path.stem in (forms.SITE, forms.CAPACITY):
        return file.path.stem
    keys = {entry.name for entry in file.properties}
    of_capacity = SCHEDULER not in keys and any(key.startswith(PREFIX) for key in keys)
    return forms.CAPACITY if of_capacity else forms.SITE


class _OutermostTag(XmlReader):
    """Finds the tag of a file's outermost element."""

    tag = ""

    @classmethod
    def of(cls, path: Path) -> str:
        reader = cls(path)
        reader.read()
        return reader.tag

    def startElement(self, name: str, attrs: object) -> None:
        self.tag = self.tag or name
