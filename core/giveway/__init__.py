"""Decides who has to give way on a shared cluster.

These are the names for a host. Those for writing a policy are in `giveway.plugin`.
"""

from giveway._base.errors import InputError, PluginError
from giveway._cluster.cluster import Cluster
from giveway._cluster.snapshot import Snapshot
from giveway._engine import Engine
from giveway._model.decision import Decision, Event, Victim
from giveway._model.entities import App, Container, Node, Request
from giveway._model.queue import Queue
from giveway._model.reason import Reason, Setting
from giveway._model.resource import Resource
from giveway._model.start import Start
from giveway._model.state import Hold, State
from giveway._steps.lazy_kills import Killable

__all__ = [
    "App",
    "Cluster",
    "Container",
    "Decision",
    "Engine",
    "Event",
    "Hold",
    "InputError",
    "Killable",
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
