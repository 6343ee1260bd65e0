"""The lines of JSON between the jar and its child. `Lines.java` is the other side.

Within a version a field may be added, so both sides ignore those that they do not know.
Times are milliseconds from 1970. Sizes are by Hadoop's names, and a lower priority number is served first.
"""

from typing import Literal

from pydantic import Base64Bytes, BaseModel, ConfigDict, NonNegativeInt, ValidationError

from giveway import InputError

Size = dict[str, NonNegativeInt]


class _Line(BaseModel):
    model_config = ConfigDict(strict=True)


class NodeLine(_Line):
    id: str
    capacity: Size
    rack: str = ""
    partition: str = ""
    schedulable: bool = True


class RequestLine(_Line):
    """`nodes` is given only if the request may run nowhere else."""

    id: str
    size: Size
    count: NonNegativeInt
    priority: int = 0
    partition: str = ""
    master: bool = False
    nodes: list[str] | None = None
    constraint: str = ""


class AppLine(_Line):
    """`blacklist` has the nodes that the master refuses. Among apps, a higher `priority` is served first."""

    id: str
    queue: str
    user: str = ""
    name: str = ""
    tags: tuple[str, ...] = ()
    priority: int = 0
    submitted: int = 0
    requests: tuple[RequestLine, ...] = ()
    blacklist: frozenset[str] = frozenset()


class ContainerLine(_Line):
    """One that is `stopping` has ended for the scheduler, but its NodeManager has yet to report it gone."""

    id: str
    app: str
    node: str
    size: Size
    started: int = 0
    priority: int = 0
    partition: str | None = None
    master: bool = False
    reserved: bool = False
    stopping: bool = False


class ConfLine(_Line):
    """The configuration that the scheduler has in force. `allocations` is the Fair Scheduler's file."""

    scheduler: Literal["capacity", "fair"]
    properties: dict[str, str]
    allocations: Base64Bytes | None = None


class Question(_Line):
    """What has changed since the last question to this child. The first has everything.

    `record` is that of the last answer of an earlier child, and `killed` are the kills of the last answer
    that were carried out.
    """

    version: Literal[1]
    round: int
    now: int
    max_kills: NonNegativeInt
    conf: ConfLine | None = None
    record: str | None = None
    killed: frozenset[str] = frozenset()
    shared_partitions: frozenset[str] = frozenset()
    nodes: tuple[NodeLine, ...] = ()
    apps: tuple[AppLine, ...] = ()
    containers: tuple[ContainerLine, ...] = ()
    gone_nodes: tuple[str, ...] = ()
    gone_apps: tuple[str, ...] = ()
    gone_containers: tuple[str, ...] = ()


class Answer(_Line):
    """All the warnings and holds that stand, and the kills to make now.

    `holds` has the apps that may use each held node. The jar keeps `record` for the next child.
    """

    version: Literal[1] = 1
    round: int
    record: str
    warn: list[str] = []
    kill: list[str] = []
    holds: dict[str, list[str]] = {}


def read_question(line: bytes) -> Question:
    """Parse and check a line of the jar's, or raise `InputError`."""
    try:
        return Question.model_validate_json(line)
    except ValidationError as error:
        fault = error.errors()[0]
        if fault["loc"] == ("version",):
            raise InputError("expected 1; take the jar and the command from one release", "version") from None
        raise InputError(fault["msg"], ".".join(map(str, fault["loc"]))) from None
