"""The call of the engine that named a round's victims, as the journal needs it."""

from typing import Literal

import attrs

from giveway import Cluster, Decision, Engine, State
from giveway_controller import Refusals


@attrs.frozen
class Asked:
    """What the engine's method `call` was given, and the `decision` that it gave."""

    engine: Engine
    call: Literal["decide", "step"]
    cluster: Cluster
    state: State | None
    refusals: Refusals
    decision: Decision
