"""The choices that `giveway simulate` compares: each policy, with each combination of `--vary`'s values."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from giveway import InputError
from giveway_cli._commands.simulate._defaults import GRACE
from giveway_cli._commands.simulate._inputs import Policies, with_hadoop
from giveway_cli._errors import BadInput, reading
from giveway_cli._inputs.overrides import key_path, overridden
from giveway_cli._streams import warn
from giveway_simulator import FittedPolicy, Workload, fit_policy

# With --yarn-conf, a key that begins otherwise is Hadoop's.
POLICY_KEYS = {"plugins", "queues", "dimensions", "grace", "hold", "patience", "backoff"}

Varied = Mapping[str, Sequence[str]]
"""The values of each key of `--vary`, as the user wrote them."""


class Choice(NamedTuple):
    """One row of the table: the policy that the user named, the values it was given, and the outcome."""

    base: str
    changes: Mapping[str, str]
    fitted: FittedPolicy


def make_choices(
    policies: Policies,
    workload: Workload,
    *,
    yarn_conf: Path | None,
    varied: Varied,
    sizes: Sequence[int],
    guarantees: str | None,
    grace: float | None,
) -> list[Choice]:
    """Return the choices by size, policy and values, and print their warnings. Refuse if any is wrong."""
    queues = workload.queues("equal" if guarantees == "equal" else "work")
    trace_queues = queues.keys()
    hadoop_keys = [key for key in varied if yarn_conf and key.partition(".")[0] not in POLICY_KEYS]
    own_keys = [key for key in varied if key not in hadoop_keys]
    own_keys.sort(key=lambda key: not key.startswith("plugins"))  # a queue's key may need the plugin

    def completed(hadoop_changes: Mapping[str, str]) -> Policies:
        return {
            name: {
                **own,
                "queues": own.get("queues") or queues,
                "grace": own.get("grace", GRACE) if grace is None else grace,
            }
            for name, own in with_hadoop(policies, yarn_conf, hadoop_changes).items()
        }

    unchanged = completed({})
    for name, policy in unchanged.items():
        with reading(f"--vary on {name}"):
            _check_keys(own_keys, name, policy, trace_queues)
    by_hadoop_values = {
        values: completed(dict(zip(hadoop_keys, values, strict=True))) if values else unchanged
        for values in itertools.product(*(varied[key] for key in hadoop_keys))
    }
    _check_hadoop_keys(hadoop_keys, by_hadoop_values)
    if hadoop_keys and all(each == unchanged for each in by_hadoop_values.values()):
        warn(f"--vary {', '.join(hadoop_keys)} changes nothing in {yarn_conf}; is it the right key?")

    choices = []
    for nodes, base, values in itertools.product(sizes, unchanged, itertools.product(*varied.values())):
        changes = dict(zip(varied, values, strict=True))
        name = " ".join([base, *(f"{key}={value}" for key, value in changes.items())])
        policy = by_hadoop_values[tuple(changes[key] for key in hadoop_keys)][base]
        with reading(f"--vary: {name}" if changes else name):
            policy = overridden(policy, {key: changes[key] for key in own_keys})
            choices.append(Choice(base, changes, fit_policy(name, policy, workload, nodes=nodes)))
    for warning in dict.fromkeys(f"{one.base}: {text}" for one in choices for text in one.fitted.warnings):
        warn(warning)
    if guarantees and not any(policy["queues"] is queues for policy in unchanged.values()):
        warn("--guarantees changes nothing, since every policy has its own queues")
    return choices


def _check_keys(keys: Sequence[str], name: str, policy: Mapping[str, Any], in_trace: Iterable[str]) -> None:
    """Refuse keys that overwrite each other, or that name a queue which no job could be in."""
    # A queue's key may be an option of a plugin that another key adds.
    added = [each[1] for key in keys if (each := key_path(key, policy))[0] == "plugins" and each[1:]]
    paths = {key: key_path(key, {**policy, "plugins": [*policy["plugins"], *added]}) for key in keys}
    for (key, path), (other, other_path) in itertools.permutations(paths.items(), 2):
        if path == other_path[: len(path)]:
            raise InputError(f"it also sets {other}, which is varied too", key)
    known = [f"{queue}." for queue in (*policy["queues"], *in_trace)]
    for key, path in paths.items():
        match path:
            case ["queues", queue, *_] if not any(each.startswith(f"{queue}.") for each in known):
                raise InputError(f"neither the policy nor the trace has a queue {queue!r}", key)
            case ["plugins", plugin, *_] if plugin not in policy["plugins"]:
                warn(f"--vary {key} adds the plugin {plugin} to {name}, after those that it has")


def _check_hadoop_keys(keys: Sequence[str], policies: Mapping[tuple[str, ...], Policies]) -> None:
    """Refuse a key whose values all give the same policies, since Hadoop ignores a key that it lacks."""
    for at, key in enumerate(keys):
        first = next(iter(policies))[at]
        others = [values for values in policies if values[at] != first]
        if others and all(policies[each] == policies[*each[:at], first, *each[at + 1 :]] for each in others):
            raise BadInput(f"--vary {key}: its values all give the same policy; is it the right key?")
