"""A plugin that keeps a gang within one rack or block.

_plugin   the settings, and the levels that an app requires and prefers
_choice   the domains that an app may use, and their order
_layout   which nodes share a value, and how much room they have
_reasons  why an app waits
"""

from giveway_topology._plugin import Topology

__all__ = ["Topology"]
