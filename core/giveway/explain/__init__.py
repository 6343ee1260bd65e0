"""Explain decisions: why an app waits or gives way, and how two decisions differ.

The commands `giveway why` and `giveway diff` print what these two functions return.
"""

from giveway.explain._changes import Change
from giveway.explain._diff import Diff, Difference, diff
from giveway.explain._explanation import Advice, Explanation, Finding, Step
from giveway.explain._why import why

__all__ = ["Advice", "Change", "Diff", "Difference", "Explanation", "Finding", "Step", "diff", "why"]
