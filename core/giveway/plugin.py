"""The names for writing a policy, beside those of `giveway` itself."""

from giveway._claims import Claim, Owed, Pick, Release, Rule, Share, Source, Terms, Waiting, Want
from giveway._cluster import ClusterView
from giveway._discovery import installed_plugins
from giveway._hooks import Memory, hookimpl
from giveway._queues import Allotment, Quota
from giveway._round import Round
from giveway._settings import setting
from giveway._starts import Place
from giveway._taken import Taken
from giveway._tree import QueueTree
from giveway._trial import Trial

__all__ = [
    "Allotment",
    "Claim",
    "ClusterView",
    "Memory",
    "Owed",
    "Pick",
    "Place",
    "QueueTree",
    "Quota",
    "Release",
    "Round",
    "Rule",
    "Share",
    "Source",
    "Taken",
    "Terms",
    "Trial",
    "Waiting",
    "Want",
    "hookimpl",
    "installed_plugins",
    "setting",
]
