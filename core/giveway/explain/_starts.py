"""What would start, which `Engine.decide` does not say."""

from giveway import Decision, Engine

_HOOKS = ("giveway_adjust", "giveway_domains", "giveway_holds")


def has_say_in_starts(engine: Engine) -> bool:
    """Say whether a plugin adds to the policy, so that an app may wait although there is room for it."""
    return any(hasattr(plugin, hook) for plugin in engine.plugins.values() for hook in _HOOKS)


def count_starting(app: str, decision: Decision) -> int:
    """Count the containers of an app that start. A reservation is none."""
    starts = (start for start in decision.starts if start.app == app and not start.reserve)
    return sum(place.count for start in starts for place in start.places)
