"""Plugins that the Kubernetes host has never heard of. The fixture `outside_plugins` installs them."""

import attrs

from giveway import Reason, Setting
from giveway.plugin import hookimpl, setting

# `borrowed` is an entitlement without a selector, under a name that the host does not know.
ENTRY_POINTS = f"""\
[giveway]
outside = {__name__}:Needy
anywhere = {__name__}:Anywhere
borrowed = giveway_capacity:Capacity
"""


@attrs.frozen(kw_only=True)
class Needy:
    """An entitlement that declares whichever need it is told to."""

    need: str = setting("none", "The code of its need.")
    names_setting: bool = setting(True, "Whether the need names a setting.")

    @hookimpl
    def giveway_claims(self):
        return ()

    @hookimpl
    def giveway_needs(self):
        settings = (Setting("need", "outside"),) if self.names_setting else ()
        yield Reason(self.need, "it needs this", {}, settings)


@attrs.frozen(kw_only=True)
class Anywhere:
    """A selector that says that it ignores nodes."""

    @hookimpl
    def giveway_select(self):
        return ()

    @hookimpl
    def giveway_needs(self):
        yield Reason("ignores-nodes", "it picks anywhere")
