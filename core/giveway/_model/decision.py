"""What the host gets back."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal

import attrs

from giveway._model.entities import Container
from giveway._model.proposals import Owed, Share, Waiting
from giveway._model.reason import Reason, Setting
from giveway._model.start import Start
from giveway._model.state import Hold, Phase, State


@attrs.frozen
class Victim:
    """A container that has to give way.

    In the phase `warned`, tell it that it may be killed at `kill_at`; in the phase `kill`, kill it.
    One that is `killable` is past its time, and runs on until its room is needed.
    `plugin` picked it, for the app `claimant` if the pick names one. If it `moves_to` a node, room is held
    there for the container that replaces it.
    """

    container: Container
    phase: Phase
    kill_at: float
    claimant: str | None
    plugin: str
    reason: Reason
    moves_to: str | None = None


@attrs.frozen
class Event:
    """One change to a container's fate since the round whose state was passed in.

    `warned` is a new warning, or a new `kill_at` for an old one. `kill` is a new order to kill, or to cancel
    a reservation. `spared` withdraws a warning or a kill, and has no `victim`. A container that is `stopping`
    or gone is never spared.
    """

    kind: Literal["warned", "kill", "spared"]
    container: Container
    victim: Victim | None = None


@attrs.frozen(kw_only=True)
class Decision:
    """The result of a round. It lists every active warning, kill and hold, not only the new ones.

    Applying it twice is safe. `victims` leaves out the containers that are already `stopping`, so use
    `events` to learn what is new and who is spared.

    `starts` are proposals, and count once their containers are in the cluster. `waiting` explains every app
    that asks and for which nothing is preempted. `wake` is when time alone could next change the answer.
    Save `state` before acting, and pass it to the next round.
    """

    victims: Sequence[Victim]
    starts: Sequence[Start]
    holds: Sequence[Hold]
    shares: Sequence[Share]
    owed: Sequence[Owed]
    waiting: Sequence[Waiting]
    wake: float | None
    state: State
    events: Sequence[Event] = attrs.field(default=(), eq=False)

    def to_plain(self, name_setting: Callable[[Setting], Iterable[str]] | None = None) -> dict[str, Any]:
        """Return the decision, ready for `json.dump`. `name_setting` says how the user writes a setting."""
        names: dict[Setting, list[str]] = {}

        def explain(reason: Reason) -> dict[str, Any]:
            for setting in reason.settings:
                if setting not in names:
                    names[setting] = list(name_setting(setting)) if name_setting else [str(setting)]
            settings = dict.fromkeys(name for setting in reason.settings for name in names[setting])
            return {"code": reason.code, "reason": str(reason), "settings": list(settings)}

        return {
            "shares": [
                {"queue": share.queue, "partition": share.partition, "due": dict(sorted(share.due.items()))}
                for share in self.shares
            ],
            "starved": [{"app": owed.app, "owed": dict(sorted(owed.amount.items()))} for owed in self.owed],
            "victims": [
                {
                    "container": victim.container.id,
                    "phase": victim.phase,
                    "kill_at": victim.kill_at,
                    "for": victim.claimant,
                    "plugin": victim.plugin,
                    "moves_to": victim.moves_to,
                    **explain(victim.reason),
                }
                for victim in self.victims
            ],
            "waiting": [{"app": waiting.app, **explain(waiting.reason)} for waiting in self.waiting],
            "wake": self.wake,
        }
