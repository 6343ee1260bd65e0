"""Reading a live host's journal, with or without `--skip-damaged`."""

from collections.abc import Iterator
from contextlib import contextmanager

import attrs

from giveway import InputError
from giveway_cli._errors import BadInput
from giveway_cli._streams import warn


@attrs.define
class Damage:
    """The lines and files of a journal that could not be read."""

    is_skipped: bool
    count: int = 0
    first: str = ""

    def note(self, error: InputError) -> None:
        """Count one, or refuse the journal."""
        if not self.is_skipped:
            # A file with a bad first line is of another kind or version, and skipping is no cure for that.
            hint = "" if error.place.endswith(": line 1") else "; --skip-damaged passes over it"
            raise BadInput(f"{error}{hint}")
        self.count += 1
        self.first = self.first or str(error)


@contextmanager
def reading_journal(*, skip_damaged: bool) -> Iterator[Damage]:
    """Turn a journal's faults into messages. Give the result's `note` to the reader, as `on_damage`."""
    damage = Damage(skip_damaged)
    try:
        yield damage
    except InputError as error:
        raise BadInput(str(error)) from error
    finally:
        if damage.count:
            warn(f"passed over {damage.count:,} damaged; the first is {damage.first}")
