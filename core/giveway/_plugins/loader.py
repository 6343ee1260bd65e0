"""Loads plugins through pluggy. Each gets its own manager, so that every failure can name its plugin."""

import inspect
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import pluggy

from giveway._base.errors import InputError, PluginError, describe, did_you_mean, errors_at
from giveway._base.plugin_errors import as_plugin_error, checked_results
from giveway._model.reason import Reason
from giveway._plugins import hookspecs
from giveway._plugins.discovery import installed_plugins, plugin_class
from giveway._plugins.memory import Memories
from giveway._plugins.validation import check_answer, check_arguments, check_class, check_constructor
from giveway._policy.settings import with_settings

_HOOKS = {  # each with the arguments that it offers
    name: tuple(inspect.signature(spec).parameters)
    for name, spec in vars(hookspecs).items()
    if name.startswith(f"{hookspecs.PROJECT}_")
}
_ENTITLEMENT_ONLY = ("giveway_quotas", "giveway_place")


@attrs.frozen(eq=False)
class Plugin:
    """A loaded plugin, with the hooks that it implements."""

    name: str
    instance: object
    hooks: Mapping[str, pluggy.HookImpl]

    def call(self, hook: str, memories: Memories | None = None, **arguments: object) -> Any:
        """Call one of its hooks. Anything that goes wrong is raised as a `PluginError`."""
        # No hook has wrappers or a second implementation, so pluggy's call loop would add only time.
        implementation = self.hooks[hook]
        if memories and "memory" in implementation.argnames:
            arguments["memory"] = memories.of(self.name)
        try:
            answer = implementation.function(*map(arguments.__getitem__, implementation.argnames))
        except Exception as error:
            raise as_plugin_error(self.name, hook, error) from error
        if mistake := check_answer(hook, answer):
            raise as_plugin_error(self.name, hook, TypeError(mistake))
        return answer


@attrs.frozen
class Plugins:
    """The plugins of one engine, in the order listed."""

    listed: tuple[Plugin, ...]
    entitlement: Plugin
    _by_hook: Mapping[str, Sequence[Plugin]] = attrs.field(init=False)

    @_by_hook.default
    def _index(self) -> Mapping[str, Sequence[Plugin]]:
        return {hook: [plugin for plugin in self.listed if hook in plugin.hooks] for hook in _HOOKS}

    adds_to_policy: bool = attrs.field(init=False)

    @adds_to_policy.default
    def _any_addition(self) -> bool:
        return any(self.having(hook) for hook in ("giveway_adjust", "giveway_domains", "giveway_holds"))

    def having(self, hook: str) -> Sequence[Plugin]:
        """Return the plugins that implement a hook."""
        return self._by_hook[hook]

    def needs(self) -> tuple[Reason, ...]:
        """Ask each plugin what it needs of a host."""
        later_selectors, needs = self.having("giveway_select")[1:], []
        for plugin in self.having("giveway_needs"):
            for need in checked_results(
                plugin.name, "giveway_needs", plugin.call("giveway_needs") or (), Reason
            ):
                # The first selector takes the claims, so it does not matter how a later one would choose.
                if need.code != "ignores-nodes" or plugin not in later_selectors:
                    needs.append(need)
        return tuple(needs)


def load(wanted: Mapping[str, object]) -> Plugins:
    """Load plugins by name. Each comes with its table of settings, or as a finished object."""
    if not isinstance(wanted, Mapping):
        cause = f"expected names with their settings, such as {{'fair': {{}}}}, found {describe(wanted)}"
        raise InputError(cause, "plugins")
    by_name = any(isinstance(value, Mapping | None) for value in wanted.values())
    installed = installed_plugins() if by_name else ()
    listed = []
    for name, value in wanted.items():
        if isinstance(value, Mapping | None):
            listed.append(_register(name, _configure(name, plugin_class(name, installed), value or {})))
        else:
            listed.append(_register(name, value))
    entitlements = [plugin for plugin in listed if "giveway_claims" in plugin.hooks]
    if not entitlements:
        raise InputError(
            "none of them says who is owed what; add an entitlement, such as capacity", "plugins"
        )
    if len(entitlements) > 1:
        names = " and ".join(plugin.name for plugin in entitlements)
        cause = f"{names} are each an entitlement, and would undo each other's work; keep one"
        raise InputError(cause, "plugins")
    _warn_of_unused_hooks(listed, entitlements[0])
    return Plugins(tuple(listed), entitlements[0])


def _warn_of_unused_hooks(listed: Sequence[Plugin], entitlement: Plugin) -> None:
    for plugin in listed:
        for hook in _ENTITLEMENT_ONLY:
            if hook in plugin.hooks and plugin is not entitlement:
                cause = "only the entitlement, the plugin with giveway_claims, is asked"
                warnings.warn(
                    f"plugin {plugin.name!r} has {hook}, which is never called: {cause}", stacklevel=4
                )


def _configure(name: str, cls: type, table: object) -> object:
    """Make a plugin object from its class and its table of settings."""
    if mistake := check_class(cls) or check_constructor(cls, table):
        raise PluginError(name, mistake)
    try:
        with errors_at("plugins", name):
            return with_settings(cls, table)
    except InputError:
        raise
    except Exception as error:
        raise as_plugin_error(name, "reading its settings", error) from error


def _register(name: str, instance: object) -> Plugin:
    """Match a plugin object with the hook specifications."""
    if isinstance(instance, type):
        raise PluginError(name, f"is given as a class; give its settings, or {instance.__name__}()")
    if mistake := check_class(type(instance)):
        raise PluginError(name, mistake)
    manager = pluggy.PluginManager(hookspecs.PROJECT)
    manager.add_hookspecs(hookspecs)
    for hook, offered in _HOOKS.items():
        method = getattr(instance, hook, None)
        if inspect.isroutine(method) and (mistake := check_arguments(hook, method, offered)):
            raise PluginError(name, mistake)
    try:
        manager.register(instance, name)
    except pluggy.PluginValidationError as error:
        raise PluginError(name, f"does not match a hook: {' '.join(str(error).split())}") from error
    return Plugin(name, instance, _hooks_of(name, instance, manager))


def _hooks_of(name: str, instance: object, manager: pluggy.PluginManager) -> dict[str, pluggy.HookImpl]:
    """Return the hooks of a registered plugin, refusing any that is unknown, unmarked or reordered."""
    hooks = {}
    for caller in manager.get_hookcallers(instance) or ():
        implementation = caller.get_hookimpls()[0]
        if not caller.has_spec():
            if implementation.optionalhook:
                continue
            raise PluginError(name, f"has the unknown hook {caller.name}{did_you_mean(caller.name, _HOOKS)}")
        if any(implementation.opts.get(how) for how in ("wrapper", "hookwrapper", "tryfirst", "trylast")):
            raise PluginError(name, f"may not wrap or reorder {caller.name}: plugins run as listed")
        hooks[caller.name] = implementation
    if unmarked := [hook for hook in _HOOKS if hasattr(instance, hook) and hook not in hooks]:
        raise PluginError(name, f"lacks @hookimpl on {unmarked[0]}")
    if not hooks:
        raise PluginError(name, "implements no hook; mark each with @hookimpl")
    return hooks
