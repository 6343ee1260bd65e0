"""Finds the files of a configuration: those in a folder, or one file and those beside it."""

from collections.abc import Mapping
from pathlib import Path

import attrs

from giveway_yarn._common.diagnostics import ConfError, Place
from giveway_yarn._files import forms
from giveway_yarn._files.keys import PREFIX
from giveway_yarn._files.kinds import first_char, kind_of_content, kind_of_keys
from giveway_yarn._files.properties import Properties
from giveway_yarn._files.property_file import PropertyFile, read_property_file
from giveway_yarn._files.resource_types import RESOURCE_TYPES
from giveway_yarn._files.xml import Malformed, XmlReader, read_bytes

SCHEDULER = "yarn.resourcemanager.scheduler.class"
GIVE_THE_FOLDER = "give the folder with yarn-site.xml, or a scheduler's own file"


@attrs.frozen
class Sources:
    """The files found. `capacity` or `allocations` is set only if the path named that file."""

    folder: Path
    given: Mapping[str, PropertyFile]
    site: PropertyFile | None
    types: PropertyFile | None
    capacity: PropertyFile | None = None
    allocations: Path | None = None

    def properties(self, overrides: Mapping[str, str] = {}) -> Properties:
        """Return the properties of `core-site.xml` with those of `yarn-site.xml` over them."""
        properties = Properties(overrides, lambda: filter(None, map(self._other, forms.FOR_VARIABLES)))
        for file in filter(None, (self._other(forms.CORE), self.site)):
            if isinstance(file, ConfError):
                properties.leave_out(file)
            else:
                properties.load(file)
        return properties

    def _other(self, name: str) -> PropertyFile | ConfError | None:
        """Return one of Hadoop's files that is not YARN's own, or the reason why it cannot be read here.

        Such a file is often for the daemons' eyes only, or includes one from elsewhere. It seldom matters
        to a scheduler, so that is no reason to refuse an answer.
        """
        try:
            return self.given.get(name) or _read_if_present(self.folder, name)
        except ConfError as error:
            if name == forms.CORE and isinstance(error, Malformed):  # every ResourceManager parses this one
                raise
            return error


def find_sources(path: Path) -> Sources:
    if path.is_dir():
        site_file = read_property_file(path / "yarn-site.xml")
        return Sources(path, {}, site_file, _read_if_present(path, forms.TYPES))
    folder, given = path.parent, _read_one(path)
    site, types = (given.get(name) or _read_if_present(folder, name) for name in (forms.SITE, forms.TYPES))
    return Sources(folder, given, site, types, given.get(forms.CAPACITY), None if given else path)


def _read_if_present(folder: Path, name: str) -> PropertyFile | None:
    return read_property_file(path) if (path := folder / f"{name}.xml").exists() else None


def _read_one(path: Path) -> dict[str, PropertyFile]:
    """Return the properties in a file of any form, by Hadoop's file name. An allocation file has none."""
    content = read_bytes(path)
    if kind := kind_of_content(path, content):
        raise _no_configuration(path, kind)
    if first_char(content) in (b"{", b"[", b'"'):
        files = forms.read_json(path, content)
    elif first_char(content) != b"<":
        files = {forms.UNNAMED: forms.read_pairs(path, content)}
    elif _OutermostTag.of(path) == "allocations":
        return {}
    else:
        # The XML of /scheduler-conf is like the file in all but its name.
        from_store = path.name != f"{forms.CAPACITY}.xml"
        files = {forms.UNNAMED: attrs.evolve(read_property_file(path), from_store=from_store)}
    return {name or _guess_file_name(file): file for name, file in files.items()}


def _guess_file_name(file: PropertyFile) -> str:
    """Return which of Hadoop's files this one stands for, from its name or else from its keys."""
    if file.path.stem in (forms.SITE, forms.CAPACITY, forms.TYPES):
        return file.path.stem
    keys = {entry.name for entry in file.properties}
    if kind := kind_of_keys(keys):
        raise _no_configuration(file.path, kind)
    if all(key.startswith(RESOURCE_TYPES) for key in keys):
        return forms.TYPES
    of_capacity = SCHEDULER not in keys and any(key.startswith(PREFIX) for key in keys)
    return forms.CAPACITY if of_capacity else forms.SITE


def _no_configuration(path: Path, kind: str) -> ConfError:
    return ConfError(Place(path), f"it is {kind}, not YARN's configuration", advice=GIVE_THE_FOLDER)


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
