"""The selector for a turn, if the policy lists none."""

from collections.abc import Iterator

from giveway import Container, Reason
from giveway.plugin import Claim, Pick, Round, Trial, Want


def first_that_fits(round: Round, claim: Claim) -> Iterator[Pick]:
    """Yield picks that take the newest containers of the first node on which room can be made."""

    def find(trial: Trial, want: Want) -> Trial | None:
        for node in round.candidates(want.request):
            if round.refusal(want.app, want.request, node) is None and (
                trial.shortlist is None or node in trial.shortlist
            ):
                found = next(trial.victim_sets(node, trial.candidates(node)), None)
                if found and found.place(want, node):
                    return found
        return None

    for want, trial in round.make_room(claim, find, rank=_newest_first):
        facts = {"size": want.request.size, "app": want.app}
        yield Pick(
            trial.victims, Reason("makes-room", "it makes room for {size} of {app!r}", facts), trial.places
        )


def _newest_first(container: Container) -> tuple[float, str]:
    return -container.started, container.id
