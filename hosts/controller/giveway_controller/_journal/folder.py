"""The writer's side of a journal's folder: the lock, appending, and keeping within a size."""

import os
from collections.abc import Sequence
from pathlib import Path

from giveway_controller._journal.reading import file_name, files_in, is_torn

_FILES = 16  # the history goes in so many parts


class Folder:
    """A journal's folder, held against other writers. Any method may raise `OSError`."""

    def __init__(self, path: Path, max_bytes: int) -> None:
        import fcntl  # here, so that a journal can be read on Windows

        self._path, self._max_bytes = path, max_bytes
        path.mkdir(parents=True, exist_ok=True)
        self._lock = (path / "lock").open("ab")
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            self._number = max(files_in(path), default=0)
            self._size = _mend_tail(self.newest) if self._number else 0
        except OSError as error:
            self._lock.close()
            if isinstance(error, BlockingIOError):
                raise OSError(error.errno, "another process is writing it") from None
            raise
        self._opening_size = 0

    @property
    def is_empty(self) -> bool:
        """Whether it has never had a file."""
        return not self._number

    @property
    def newest(self) -> Path:
        """The file that is being written."""
        return self._path / file_name(self._number)

    @property
    def wants_new_file(self) -> bool:
        """Whether the newest file is full or gone. Openings never take up more than half of the journal."""
        is_full = self._size - self._opening_size >= max(self._max_bytes // _FILES, self._opening_size)
        return is_full or not self.newest.exists()

    def begin_file(self, parts: Sequence[bytes]) -> None:
        """Add a file, whole or not at all. Its first part is its opening."""
        self._path.mkdir(parents=True, exist_ok=True)
        self._make_room(sum(map(len, parts)))
        draft = self._path / "next.tmp"
        try:
            with draft.open("wb") as file:
                file.writelines(parts)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(self._path / file_name(self._number + 1))
        finally:
            draft.unlink(missing_ok=True)
        self._number += 1
        self._size, self._opening_size = sum(map(len, parts)), len(parts[0])
        self._make_room(0)

    def append(self, parts: Sequence[bytes], *, durably: bool) -> None:
        """Add lines to the newest file. After a failure, the next call writes over what this one left."""
        size = sum(map(len, parts))
        self._make_room(size)
        with self.newest.open("r+b") as file:
            file.seek(self._size)
            file.writelines(parts)
            file.flush()
            if durably:
                os.fsync(file.fileno())
        self._size += size

    def close(self) -> None:
        """Let another writer have the folder."""
        self._lock.close()

    def _make_room(self, needed: int) -> None:
        """Remove the oldest files until so many more bytes fit. The newest always stays."""
        sizes = {path: path.stat().st_size for path in files_in(self._path).values()}
        total = sum(sizes.values()) + needed
        for path in list(sizes)[:-1]:
            if total <= self._max_bytes:
                break
            path.unlink()
            total -= sizes[path]


def _mend_tail(path: Path) -> int:
    """Make a file end with a whole line, as readers see it, and return its size."""
    with path.open("r+b") as file:
        tail = b""
        for tail in file:  # noqa: B007 - only the last line matters
            pass
        if tail and not tail.endswith(b"\n"):
            if is_torn(tail):
                return file.truncate(file.tell() - len(tail))
            file.write(b"\n")
        return file.tell()
