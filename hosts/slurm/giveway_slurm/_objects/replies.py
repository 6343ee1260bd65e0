"""What all of Slurm's JSON replies have in common."""

from typing import TypeVar

import msgspec

VERSION = "v0.0.42"

T = TypeVar("T")


class Number(msgspec.Struct, gc=False):
    """A number that may be unset or infinite."""

    set: bool
    infinite: bool
    number: int

    @property
    def value(self) -> int | None:
        return self.number if self.set and not self.infinite else None


class _Plugin(msgspec.Struct):
    data_parser: str


class _Client(msgspec.Struct):
    user: str


class _Meta(msgspec.Struct):
    plugin: _Plugin
    client: _Client


class _Fault(msgspec.Struct):
    description: str = ""
    error: str = ""
    source: str = ""


class Reply(msgspec.Struct):
    """A reply whose items are not parsed yet, so that one bad item does not spoil the rest."""

    meta: _Meta
    errors: list[_Fault]
    jobs: list[msgspec.Raw] | None = None
    nodes: list[msgspec.Raw] | None = None
    partitions: list[msgspec.Raw] | None = None
    reservations: list[msgspec.Raw] | None = None

    def items(self, kind: str) -> list[msgspec.Raw]:
        items: list[msgspec.Raw] | None = getattr(self, kind)
        if items is None:
            raise ValueError(f"it has no {kind}")
        return items


def read_reply(output: bytes) -> Reply:
    """Parse the outside of a reply, or raise `ValueError`."""
    try:
        reply = msgspec.json.decode(output, type=Reply)
    except msgspec.DecodeError as error:
        raise ValueError(str(error)) from None
    if (version := reply.meta.plugin.data_parser.rpartition("/")[2]) != VERSION:
        raise ValueError(f"its JSON is of version {version}, and only {VERSION} is known")
    # Slurm can report a fault beside an empty list, which must not pass for an empty cluster.
    for fault in reply.errors:
        if not fault.source.startswith("slurmdb_"):  # slurmdbd only adds names that are not read here
            raise ValueError(f"{fault.description}: {fault.error}")
    return reply


def read_item(item: msgspec.Raw, kind: type[T]) -> T:
    """Parse one item, or raise `ValueError`."""
    try:
        return msgspec.json.decode(str(item, "utf-8", "replace"), type=kind)
    except msgspec.DecodeError as error:
        raise ValueError(str(error)) from None
