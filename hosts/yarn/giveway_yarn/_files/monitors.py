"""Who preempts in a ResourceManager: Hadoop itself, or giveway's jar."""

from collections.abc import Iterator

from giveway_yarn._files.keys import PREEMPTION, PREFIX
from giveway_yarn._files.properties import Properties

MONITOR = "yarn.resourcemanager.scheduler.monitor.enable"
POLICIES = "yarn.resourcemanager.scheduler.monitor.policies"
LAZY = PREFIX + "lazy-preemption-enabled"
HADOOP_POLICY = (
    "org.apache.hadoop.yarn.server.resourcemanager.monitor.capacity.ProportionalCapacityPreemptionPolicy"
)
GIVEWAY_POLICY = "giveway.yarn.GivewayPolicy"
COMMAND = "giveway.command"


def runs_giveway(properties: Properties) -> bool:
    """Say whether the ResourceManager loads giveway's jar."""
    return bool(properties.switch(MONITOR)) and GIVEWAY_POLICY in properties.names(POLICIES)


def preempting_policies(properties: Properties) -> list[str]:
    """Return the listed monitors, other than giveway's, whose names say that they preempt."""
    listed = properties.names(POLICIES) if POLICIES in properties else [HADOOP_POLICY]
    return [name for name in listed if "Preemption" in name]


def bars_to_enforcing(properties: Properties, *, is_fair: bool) -> Iterator[tuple[str, str, str]]:
    """Yield the key, the problem and the remedy of each setting beside which giveway must not kill."""
    if is_fair:
        if properties.switch(PREEMPTION):
            yield PREEMPTION, "Hadoop's own preemption is on", "set it to false"
        return
    for name in preempting_policies(properties):
        yield POLICIES, f"{name.rpartition('.')[2]} preempts too", "take it off the list"
    if properties.switch(LAZY):
        yield LAZY, "a kill would only mark its victim", "set it to false"
