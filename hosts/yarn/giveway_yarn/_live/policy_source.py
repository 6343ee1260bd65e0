"""Keeps the policy current as the ResourceManager's configuration and the operator's file change."""

from collections.abc import Callable

from giveway import InputError, PluginError
from giveway_yarn._live.conf import ConfInForce, read_conf_line
from giveway_yarn._live.lines import ConfLine
from giveway_yarn._live.log import log
from giveway_yarn._live.policy import Plain, Policy, policy_of


class PolicySource:
    """`policy` is None while there is none that suits the ResourceManager's queues, and `fault` says why.

    A bad file leaves the last good one in force. Queues that cannot be read leave no policy, as the last
    would kill for shares that Hadoop no longer gives.
    """

    def __init__(self, name: str, read: Callable[[], Plain]) -> None:
        self._name = name
        self._read = read
        self._conf: ConfInForce | None = None
        self._tried = ""
        self._good: Plain | None = None
        self.policy: Policy | None = None
        self.fault: str | None = None
        read()  # so that a file which cannot be parsed stops the command at once

    @property
    def bars(self) -> list[str]:
        """The settings of Hadoop's beside which giveway must not enforce."""
        return self._conf.bars if self._conf else []

    def update(self, line: ConfLine | None) -> None:
        """Read the file again, and take the ResourceManager's configuration if it has sent a new one."""
        if line is not None:
            self._conf, self.policy, self._tried = None, None, ""
            try:
                self._conf = read_conf_line(line)
            except (InputError, PluginError) as error:
                self.fault = str(error)
        if self._conf is None:
            return
        try:
            own = self._read()
        except InputError as error:
            self.fault, self._tried = str(error), ""
        else:
            if repr(own) != self._tried:  # equality would overlook the order of the plugins
                self._tried = repr(own)
                self.fault = self._adopt(self._conf, own)
        if line is not None and self.policy is None and self._good is not None:
            self._adopt(self._conf, self._good)

    def _adopt(self, conf: ConfInForce, own: Plain) -> str | None:
        """Put a policy in force, or return its fault."""
        try:
            self.policy, self._good = policy_of(conf, own), own
        except (InputError, PluginError) as error:
            return f"{self._name}: {error}"
        log.info("a new policy is in force, with %s", ", ".join(self.policy.engine.plugins))
        return None
