"""A policy as it applies on Slurm."""

from collections.abc import Iterable, Mapping
from typing import Any

from giveway import Engine, InputError
from giveway_slurm._mapping.queues import Queues
from giveway_slurm._objects.view import View
from giveway_slurm._options import Options

LEAST_PATIENCE = 5
FALLBACK_SELECTOR = "leastloss"

# Why this host cannot meet a need, by the need's code.
_UNSUPPORTED = {
    "lazy-kills": "no job can start before its victims have exited",
    "reservations": "the engine places nothing",
    "locality-delay": "the engine places nothing",
    "ignores-nodes": f"freed nodes must be reserved for a claimant; use {FALLBACK_SELECTOR}",
}
_WITHOUT_EFFECT = {
    "backfill": "backfill has no effect on Slurm, whose own scheduler does that",
    "topology": "topology has no effect on Slurm, whose own scheduler places jobs",
}


def idle_plugins(engine: Engine) -> list[str]:
    """Return a remark on each listed plugin that does nothing here."""
    return [remark for name, remark in _WITHOUT_EFFECT.items() if name in engine.plugins]


class Policy:
    """A policy file that has been checked against what this host can do."""

    def __init__(self, plain: Mapping[str, Any], options: Options) -> None:
        self.remarks = idle_plugins(Engine.from_plain(plain))
        self._plain = _without_idle_plugins(plain)
        self._engine = Engine.from_plain(self._plain)
        _refuse_unsupported(self._engine)
        needs_selector = any(need.code == "selector" for need in self._engine.needs())
        if needs_selector and FALLBACK_SELECTOR not in self._engine.plugins:
            self._plain["plugins"] = {**self._plain["plugins"], FALLBACK_SELECTOR: {}}
            self._engine = Engine.from_plain(self._plain)
        engine = self._engine
        self.queues = Queues(options, engine)
        graces = [queue.get("grace", 0) for queue in engine.to_plain()["queues"].values()]
        # The longest that one claim should take, but for the exit of its victims.
        self.claim_seconds = max([engine.grace, *graces]) + engine.patience + engine.hold

    def engine_for(self, view: View) -> Engine:
        """Return the engine. Unless the policy lists its dimensions, it shares out CPUs, memory and GPUs."""
        if "dimensions" not in self._plain:
            shared = _offered(["cpu", "gpu", "memory"] if view.config.counts_memory else ["cpu", "gpu"], view)
            if shared and shared != sorted(self._engine.dimensions or ()):
                self._engine = Engine.from_plain({**self._plain, "dimensions": shared})
        return self._engine


def _without_idle_plugins(plain: Mapping[str, Any]) -> dict[str, Any]:
    """Return a valid policy without the plugins that place. Here they could only bar a claim."""

    def without(table: Mapping[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in table.items() if key not in _WITHOUT_EFFECT}

    queues = {name: without(table or {}) for name, table in (plain.get("queues") or {}).items()}
    return {**plain, "plugins": without(plain["plugins"]), "queues": queues}


def _offered(dimensions: Iterable[str], view: View) -> list[str]:
    return [name for name in dimensions if any(node.capacity.get(name) for node in view.nodes.values())]


def _refuse_unsupported(engine: Engine) -> None:
    for need in engine.needs():
        if need.code in _UNSUPPORTED:
            place = str(need.settings[0]) if need.settings else "plugins"
            raise InputError(f"not for Slurm, where {_UNSUPPORTED[need.code]}", place)
    if engine.to_plain()["plugins"].get("leastloss", {}).get("move_within") is not None:
        raise InputError(
            "not for Slurm, where the engine cannot place a moved job", "plugins.leastloss.move_within"
        )
    for name in "patience", "hold":
        if getattr(engine, name) < LEAST_PATIENCE:
            raise InputError(f"expected {LEAST_PATIENCE} or more, as a claim takes some rounds", name)
