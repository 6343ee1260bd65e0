"""Converts the configuration that a ResourceManager has in force."""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import attrs

from giveway import InputError
from giveway_yarn._capacity.keys import OBSERVE_ONLY
from giveway_yarn._capacity.policy import read_capacity
from giveway_yarn._conversion import Conversion
from giveway_yarn._fair.policy import OWN_FILE, read_fair
from giveway_yarn._files.keys import PREEMPTION
from giveway_yarn._files.monitors import GIVEWAY_POLICY, LAZY, MONITOR, POLICIES, bars_to_enforcing
from giveway_yarn._files.properties import Properties
from giveway_yarn._files.property_file import Property, PropertyFile
from giveway_yarn._files.sources import Sources
from giveway_yarn._live.lines import ConfLine

SOURCE = Path("the ResourceManager's configuration")

# giveway preempts in Hadoop's place, and only `--enforce` says whether it acts.
_SWITCHES = {
    MONITOR: "true",
    POLICIES: GIVEWAY_POLICY,
    PREEMPTION: "true",
    OBSERVE_ONLY: "false",
    LAZY: "false",
}


@attrs.frozen(kw_only=True)
class ConfInForce:
    """The policy by which Hadoop itself would preempt.

    Under `obstacles` that policy never acts, and beside `bars` giveway must not enforce.
    """

    policy: Mapping[str, Any]
    remarks: list[str]
    obstacles: list[str]
    bars: list[str]


def read_conf_line(line: ConfLine) -> ConfInForce:
    """Convert what the jar has sent, or raise `InputError`."""
    with tempfile.TemporaryDirectory() as folder:

        def without_folder(message: object) -> str:
            return str(message).replace(str(Path(folder, OWN_FILE)), "the allocation file")

        try:
            conversion = _convert(line, Path(folder))
        except InputError as error:
            raise InputError(without_folder(error)) from error
    # What the ResourceManager runs with, it has evidently not refused.
    remarks = [without_folder(remark) for remark in conversion.remarks if remark.kind != "refused"]
    written = Properties()
    written.load(_as_file(line.properties))
    bars = bars_to_enforcing(written, is_fair=line.scheduler == "fair")
    return ConfInForce(
        policy=conversion.policy,
        remarks=remarks,
        obstacles=[
            f"{key}: {problem}; {remedy}"
            for key, problem, remedy, _ in conversion.obstacles(None)
            if not key.startswith("giveway.")
        ],
        bars=[f"{key}: {problem}; {remedy}" for key, problem, remedy in bars],
    )


def _convert(line: ConfLine, folder: Path) -> Conversion:
    site = _as_file(line.properties | _SWITCHES)
    if line.scheduler == "capacity":
        sources = Sources(folder, {}, site, None, capacity=PropertyFile(SOURCE, [], from_store=True))
        return read_capacity(sources, sources.properties())
    allocations = folder / OWN_FILE
    allocations.write_bytes(line.allocations or b"<allocations/>")
    sources = Sources(folder, {}, site, None, allocations=allocations)
    return read_fair(sources, sources.properties())


def _as_file(properties: Mapping[str, str]) -> PropertyFile:
    return PropertyFile(SOURCE, [Property(SOURCE, 0, key, value) for key, value in properties.items()])
