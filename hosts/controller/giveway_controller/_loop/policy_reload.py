"""Reloading the policy while the controller runs."""

from collections.abc import Callable, Iterable, Mapping
from logging import Logger
from typing import Any

from giveway import InputError, PluginError

Plain = Mapping[str, Any]


class PolicySource:
    """Has the host `adopt` each valid policy that `read` gives. A fault in the first one is raised."""

    def __init__(
        self, name: str, read: Callable[[], Plain], adopt: Callable[[Plain], Iterable[str]], log: Logger
    ) -> None:
        self._name = name
        self._read = read
        self._adopt = adopt
        self._log = log
        self._put_in_force(read())
        self.is_valid = True

    def reload(self) -> bool:
        """Read the policy again. Return whether a different one is now in force."""
        try:
            plain = self._read()
            changed = repr(plain) != self._in_force  # equality would overlook the order of the plugins
            if changed:
                self._put_in_force(plain)
                self._log.info("%s: the new policy is in force", self._name)
        except InputError as error:
            self._log.error("%s; the last good policy stays in force", error)
            self.is_valid = False
            return False
        self.is_valid = True
        return changed

    def _put_in_force(self, plain: Plain) -> None:
        try:
            remarks = list(self._adopt(plain))
        except (InputError, PluginError) as error:
            raise InputError(str(error), self._name) from error
        self._in_force = repr(plain)
        for remark in remarks:
            self._log.warning("%s: %s", self._name, remark)
