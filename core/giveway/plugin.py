"""The names for writing a policy, beside those of `giveway` itself."""

from giveway._cluster.cluster import ClusterView
from giveway._cluster.taken import Rule, Taken
from giveway._model.additions import Domain, Loan, Priority, SoftHold, Weight
from giveway._model.proposals import Owed, Pick, Release, Share, Source, Terms, Waiting, Want
from giveway._model.queue import Allotment, Quota
from giveway._model.start import Place
from giveway._model.state import Mark
from giveway._model.usage import Usage
from giveway._plugins.discovery import InstalledPlugin, installed_plugins
from giveway._plugins.hookspecs import Memory, hookimpl
from giveway._policy.settings import setting
from giveway._policy.tree import QueueTree
from giveway._round.round import Claim, Round
from giveway._round.trial import Trial
from giveway._victims.sharing import Sharing

__all__ = [
    "Allotment",
    "Claim",
    "ClusterView",
    "Domain",
    "InstalledPlugin",
    "Loan",
    "Mark",
    "Memory",
    "Owed",
    "Pick",
    "Place",
    "Priority",
    "QueueTree",
    "Quota",
    "Release",
    "Round",
    "Rule",
    "Share",
    "Sharing",
    "SoftHold",
    "Source",
    "Taken",
    "Terms",
    "Trial",
    "Usage",
    "Waiting",
    "Want",
    "Weight",
    "hookimpl",
    "installed_plugins",
    "setting",
]
