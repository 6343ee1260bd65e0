"""Govern a ResourceManager, as the child of giveway's jar. This needs the extra `giveway-yarn[live]`."""

from giveway_yarn._live.server import serve

__all__ = ["serve"]
