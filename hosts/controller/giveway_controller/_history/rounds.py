"""Decides a round of a journal again."""

from pathlib import Path

import attrs

from giveway import Decision, Engine, InputError, Snapshot, State
from giveway_controller._journal.known import Known
from giveway_controller._journal.lines import Line
from giveway_controller._journal.reading import OnDamage, placed_lines
from giveway_controller._journal.refusals import fits_of, rule_of
from giveway_controller._journal.shown import as_shown
from giveway_controller._journal.victims import listed_victims


@attrs.frozen(kw_only=True)
class Rerun:
    """A round of a journal: what the engine was given, and the `decision` that it gives now.

    `then` and `again` list the victims of the journal and of that decision, as a `round` line does.
    """

    snapshot: Snapshot
    engine: Engine
    state: State | None
    decision: Decision
    then: list[dict[str, object]]
    again: list[dict[str, object]]

    @property
    def is_same(self) -> bool:
        """Whether both name the same victims, for the same claimants and at the same times."""
        return _facts(self.then) == _facts(self.again)


def decide_again(
    path: Path | str, number: int, *, engine: Engine | None = None, on_damage: OnDamage = None
) -> Rerun:
    """Decide the round with this number again, under the policy of that time or by another `engine`."""
    known, numbers = Known(), set()
    for file, position, line in placed_lines(Path(path), on_damage):
        if line["event"] == "journal":
            known = Known()
        known.take(line)
        if line["event"] == "round":
            numbers.add(line["round"])
            if line["round"] == number:
                try:
                    return _decided(known, line, engine)
                except InputError as error:
                    raise InputError(str(error), f"{file}: line {position}: round {number}") from error
    kept = f"it has rounds {min(numbers)} to {max(numbers)}" if numbers else "no round has had a victim"
    raise InputError(f"there is no round {number}; {kept}", str(path))


def _decided(known: Known, line: Line, engine: Engine | None) -> Rerun:
    if not known.policy:
        raise InputError("no policy comes before it in its file")
    snapshot = Snapshot.from_plain(
        {
            "now": line["time"],
            **as_shown(known, line),
            "shared_partitions": known.policy["shared_partitions"],
        }
    )
    engine = engine or Engine.from_plain(known.policy["policy"])
    state = State.from_plain(line["state"]) if "state" in line else None
    call = engine.step if line["call"] == "step" else engine.decide
    cluster = snapshot.cluster
    decision = call(cluster, snapshot.now, state, fits=fits_of(line), rule=rule_of(line, cluster.containers))
    again = listed_victims(decision)
    return Rerun(
        snapshot=snapshot, engine=engine, state=state, decision=decision, then=line["victims"], again=again
    )


def _facts(victims: list[Line]) -> set[tuple[object, ...]]:
    return {(each["id"], each["phase"], each["kill_at"], each.get("for")) for each in victims}
