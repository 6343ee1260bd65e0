"""Reloading the policy while the controller runs."""

from collections.abc import Callable, Mapping

from giveway import InputError, PluginError
from giveway_kubernetes._log import log
from giveway_kubernetes._mapping.policy import FALLBACK_SELECTOR, Policy
from giveway_kubernetes._objects.keys import Json


class PolicySource:
    """Holds the last valid policy that `read` gave."""

    def __init__(self, name: str, read: Callable[[], Json], namespaces: Mapping[str, str]) -> None:
        self._name = name
        self._read = read
        self._namespaces = namespaces
        self._plain = read()
        self.policy = self._build(self._plain)
        self.is_valid = True

    def reload(self) -> bool:
        """Read the policy again. Return whether a different one is now in force."""
        try:
            plain = self._read()
            changed = repr(plain) != repr(self._plain)  # equality would overlook the order of the plugins
            if changed:
                self.policy, self._plain = self._build(plain), plain
                log.info("%s: the new policy is in force", self._name)
        except InputError as error:
            log.error("%s; the last good policy stays in force", error)
            self.is_valid = False
            return False
        self.is_valid = True
        return changed

    def _build(self, plain: Json) -> Policy:
        try:
            policy = Policy(plain, self._namespaces)
        except (InputError, PluginError) as error:
            raise InputError(str(error), self._name) from error
        if policy.node_blind_selector:
            log.warning(
                "%s: %s may evict on nodes that the waiting pods cannot use; prefer %s",
                self._name,
                policy.node_blind_selector,
                FALLBACK_SELECTOR,
            )
        return policy
