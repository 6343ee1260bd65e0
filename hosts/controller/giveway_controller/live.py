"""The loop that every live host shares. It needs the extra `giveway-controller[live]`."""

from giveway_controller._loop.caps import Caps
from giveway_controller._loop.controller import run
from giveway_controller._loop.host import Action, Host, HostError, Plan
from giveway_controller._loop.record import Record

__all__ = ["Action", "Caps", "Host", "HostError", "Plan", "Record", "run"]
