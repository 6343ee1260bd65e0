"""Guards: vetoes that no entitlement or selector can overrule."""

from giveway_guards._budget import Budget
from giveway_guards._min_runtime import MinRuntime
from giveway_guards._protect import Protect

__all__ = ["Budget", "MinRuntime", "Protect"]
