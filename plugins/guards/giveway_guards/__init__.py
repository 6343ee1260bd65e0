"""Three guards, whose vetoes no entitlement or selector can overrule.

Each guard's hook returns a rule, which gives the reason why a container may not be preempted, or None.

    _min_runtime   spares a container for a while after it starts
    _protect       spares the apps and containers that have a label
    _budget        limits the kills in a period; `_history` remembers them
    _setting_ref   finds the place in the policy that a reason should name
"""

from giveway_guards._budget import Budget
from giveway_guards._min_runtime import MinRuntime
from giveway_guards._protect import Protect

__all__ = ["Budget", "MinRuntime", "Protect"]
