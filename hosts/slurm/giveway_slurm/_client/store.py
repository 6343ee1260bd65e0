"""The folder that holds the controller's record and its lock."""

import fcntl
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from giveway import InputError
from giveway_controller.live import HostError
from giveway_slurm._planning.record import Record


class Store:
    def __init__(self, folder: Path | str) -> None:
        self.folder = Path(folder)
        self._file = self.folder / "state.json"

    @contextmanager
    def lock(self) -> Iterator[Callable[[], bool]]:
        """Give a function that takes the lock if it is free, and says whether we hold it."""
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            file = (self.folder / "lock").open("a")
        except OSError as error:
            raise InputError(f"cannot be written: {error.strerror}", str(self.folder)) from None

        def is_held() -> bool:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return False
            except OSError as error:
                raise InputError(f"cannot be locked: {error.strerror}", str(self.folder)) from None
            return True

        with file:
            yield is_held

    def load(self) -> Record:
        try:
            return Record.from_json(self._file.read_text("utf-8", "replace"))
        except FileNotFoundError:
            return Record()
        except OSError as error:
            raise InputError(f"cannot be read: {error.strerror}", str(self._file)) from None
        except InputError as error:
            raise InputError(str(error), str(self._file)) from None

    def save(self, record: Record) -> None:
        """Replace the record in one step, so that a crash leaves the old one or the new."""
        draft = self._file.with_suffix(".new")
        try:
            with draft.open("w", encoding="utf-8") as file:
                file.write(record.to_json())
                file.flush()
                os.fsync(file.fileno())
            draft.replace(self._file)
        except OSError as error:
            raise HostError(f"{self._file}: cannot be written: {error.strerror}") from None

    def clear(self) -> None:
        self._file.unlink(missing_ok=True)
