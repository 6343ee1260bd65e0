"""Selectors that tie every pick to a request that then fits a node."""

from giveway_leastloss._leastloss import LeastLoss
from giveway_leastloss._newest import Newest

__all__ = ["LeastLoss", "Newest"]
