"""Decides who has to give way on a shared cluster.

These are the names for a host. Those for writing a policy are in `giveway.plugin`.
"""

from giveway._cluster import Cluster
from giveway._decision import Decision, Victim
from giveway._engine import Engine
from giveway._errors import InputError, PluginError
from giveway._queues import Queue
from giveway._reasons import Reason, Setting
from giveway._resource import Resource
from giveway._snapshot import Snapshot
from giveway._starts import Start
from giveway._state import Hold, State
from giveway._values import App, Container, Node, Request

__all__ = [
    "App",
    "Cluster",
    "Container",
    "Decision",
    "Engine",
    "Hold",
    "InputError",
    "Node",
    "PluginError",
    "Queue",
    "Reason",
    "Request",
    "Resource",
    "Setting",
    "Snapshot",
    "Start",
    "State",
    "Victim",
]
