"""The journal, as a live host writes it."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from giveway import Cluster, Decision, Engine, InputError, State, Victim
from giveway_controller._journal.changes import Changes
from giveway_controller._journal.folder import Folder
from giveway_controller._journal.known import Known
from giveway_controller._journal.lines import TICK, Line, encoded
from giveway_controller._journal.reading import placed_lines
from giveway_controller._journal.refusals import Refusals
from giveway_controller._journal.shown import differences
from giveway_controller._journal.victims import Fates, WasKilled, late_outcomes, listed_victims, outcome

log = logging.getLogger("giveway_controller")

MAX_BYTES = 1 << 30
MAX_UNWRITTEN = 64 << 20


class Journal:
    """Writes a live cluster's history into a folder. It goes on from what the folder already holds.

    Call `write` once a round, before acting, and `confirm` after each kill. Neither ever raises: a fault is
    logged to `giveway_controller` and shown by `fault`, and the lines wait in memory for the next call.
    The oldest files are removed to keep within `max_bytes`.

    If a kill was never confirmed and its container is gone or stopping, `was_killed(id, started)` is asked
    whether the host did that. Without an answer, it counts as killed, and its line is marked `inferred`.
    """

    def __init__(
        self, folder: Path | str, *, max_bytes: int = MAX_BYTES, was_killed: WasKilled | None = None
    ) -> None:
        if max_bytes <= 0:
            raise InputError(f"expected more than 0, found {max_bytes}", "max_bytes")
        self._path, self._max_bytes = Path(folder), max_bytes
        self._was_killed = was_killed
        self._fault: str | None = None
        self._folder: Folder | None = None
        self._known = Known()
        self._changes = Changes(self._known)
        self._opening: bytes | None = None  # of the next file, if the unwritten lines belong there
        self._starts_afresh = False  # whether the newest file cannot be continued
        self._unwritten: list[bytes] = []
        self._unwritten_size = self._unwritten_kills = 0
        self._dropped = {"lines": 0, "kills": 0}  # since the last line that reached the disk
        self._now: float = 0
        self._last_line: float | None = None

    @property
    def fault(self) -> str | None:
        """Why the last call could not write, or None if it could."""
        return self._fault

    def open(self) -> None:
        """Take the folder and read its newest file now, which the first `write` would otherwise do."""
        if self._folder is None:
            with self._never_raising():
                self._open()

    def write(
        self,
        now: float,
        cluster: Cluster,
        engine: Engine,
        state: State | None,
        decision: Decision,
        *,
        enforcing: bool,
        killing: Iterable[Victim] = (),
        call: Literal["decide", "step"] = "decide",
        refusals: Refusals | None = None,
        shown: Cluster | None = None,
    ) -> None:
        """Write what is new in a round.

        `decision` is what the engine's method `call` gave for this `cluster`, `now` and `state`, with the
        `fits` and `rule` of `refusals`. `killing` are the victims that the host is about to kill or, if it is
        not `enforcing`, that it would kill now. They need not be the engine's. If the engine was given
        another cluster in place of the real one, pass that as `shown`.
        """
        with self._never_raising():
            self._now, victims = now, list(killing)
            try:
                folder = self._folder or self._open()
            except OSError:
                self._dropped["kills"] += len(victims) if enforcing else 0
                raise
            self._begin_file_if_due(folder)
            is_first = not self._known.policy
            self._add(late_outcomes(self._known, now, cluster, self._was_killed))
            self._add(self._changes.lines(now, cluster, engine, state, is_first=is_first))

            fates = Fates(self._known, now, cluster, enforcing)
            warnings, orders = list(fates.warnings(decision)), list(fates.orders(victims))
            if warnings or orders or fates.has_picked(decision):
                line = {"event": "round", "round": self._known.rounds + 1, "call": call}
                line |= {} if state is None else {"state": state.to_plain()}
                line |= refusals._to_plain() if refusals else {}  # noqa: SLF001 - no host needs this
                line |= {} if shown is None else differences(cluster, shown)
                self._add([{**line, "victims": listed_victims(decision)}, *warnings, *orders])
            self._add(fates.spared(decision))
            if self._last_line is None or not 0 <= now - self._last_line < TICK:
                self._add([{"event": "tick"}])
            self._flush(folder, durably=enforcing and bool(orders))

    def confirm(self, container: str, *, killed: bool) -> None:
        """Say whether a container of the last round's `killing` was really killed, by its id.

        If the host cannot tell, or dies first, a later round looks at what has become of the container.
        """
        if self._folder is not None and container in self._known.orders:
            with self._never_raising():
                self._add([outcome(self._known.orders[container], killed=killed)])
                self._flush(self._folder, durably=False)

    def close(self) -> None:
        """Let another process write the folder, as when leadership is lost. A later `write` takes it back."""
        if self._folder is None:
            return
        with self._never_raising():
            if self._last_line not in (None, self._now):
                self._add([{"event": "tick"}])
            self._flush(self._folder, durably=True)
        self._drop_unwritten()
        self._folder.close()
        self._folder = None

    def _open(self) -> Folder:
        """Take the folder, and learn from its newest file what has been written."""
        folder = Folder(self._path, self._max_bytes)
        known, damage = Known(), list[InputError]()
        try:
            if not folder.is_empty:
                for _, _, line in placed_lines(folder.newest, damage.append):
                    known.take(line)
        except InputError as error:
            damage.append(error)
        self._folder, self._known, self._changes, self._last_line = folder, known, Changes(known), None
        if damage:
            log.warning("%s; the journal goes on in a new file", damage[0])
        self._opening, self._starts_afresh = None, bool(damage) or any(self._dropped.values())
        return folder

    def _begin_file_if_due(self, folder: Folder) -> None:
        is_stuck = self._unwritten and (
            self._unwritten_size > min(MAX_UNWRITTEN, self._max_bytes)
            or (self._opening is None and not folder.newest.exists())
        )
        if is_stuck:
            self._drop_unwritten()
        is_full = self._opening is None and not self._unwritten and folder.wants_new_file
        if is_stuck or is_full or self._starts_afresh:
            self._opening, self._starts_afresh = self._new_opening(), False

    def _new_opening(self) -> bytes:
        dropped = [{"event": "dropped", "time": self._now, **self._dropped}] * any(self._dropped.values())
        return b"".join(map(encoded, [*self._known.opening(self._now), *dropped]))

    def _drop_unwritten(self) -> None:
        self._dropped["lines"] += len(self._unwritten)
        self._dropped["kills"] += self._unwritten_kills
        self._unwritten, self._unwritten_size, self._unwritten_kills = [], 0, 0

    def _add(self, lines: Iterable[Line]) -> None:
        for fields in lines:
            line = {"event": fields["event"], "time": self._now, **fields}
            data = encoded(line)
            self._known.take(line)
            self._unwritten.append(data)
            self._unwritten_size += len(data)
            self._unwritten_kills += line["event"] == "kill" and "observed" not in line
            self._last_line = line["time"]

    def _flush(self, folder: Folder, *, durably: bool) -> None:
        if self._opening is not None:
            folder.begin_file([self._opening, *self._unwritten])
            self._opening, self._dropped = None, {"lines": 0, "kills": 0}
        elif self._unwritten:
            folder.append(self._unwritten, durably=durably)
        self._unwritten, self._unwritten_size, self._unwritten_kills = [], 0, 0

    @contextmanager
    def _never_raising(self) -> Iterator[None]:
        """Log a fault of the block, unless it is that of the last call. History must not stop the host."""
        try:
            yield
        except Exception as error:
            cause = error.strerror if isinstance(error, OSError) else f"{type(error).__name__}: {error}"
            fault = f"{self._path}: the journal cannot be written: {cause}"
            if fault != self._fault:
                log.error("%s", fault)
            self._fault = fault
        else:
            if self._fault is not None:
                log.info("%s: the journal is written again", self._path)
            self._fault = None
