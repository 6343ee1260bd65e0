"""Where requests are to run."""

from collections.abc import Sequence

import attrs

from giveway._model.entities import Request
from giveway._model.reason import Reason


@attrs.frozen
class Place:
    """Room on a node for `count` containers of an app's request."""

    app: str
    request: Request
    node: str
    count: int = 1


@attrs.frozen
class Start:
    """Containers of one app to start together, such as a whole gang.

    With `reserve` they cannot run yet: the host keeps their place as `reserved` containers. The engine
    gives a `reason` if they start on room that is lent to them.
    """

    places: Sequence[Place]
    reserve: bool = attrs.field(default=False, kw_only=True)
    reason: Reason | None = attrs.field(default=None, kw_only=True)

    @property
    def app(self) -> str:
        """The id of the app that starts."""
        return self.places[0].app
