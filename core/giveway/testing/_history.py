"""Records an engine's decisions on the sample clusters, under circumstances that must not change them."""

import copy
import json
import os
import subprocess
import sys
import warnings
from collections.abc import Mapping
from contextlib import nullcontext
from typing import Any

from giveway import Cluster, Decision, Engine, PluginError, State
from giveway.testing._endless import few_steps, with_few_answers
from giveway.testing._run import Run
from giveway.testing._samples import QUEUES, samples
from giveway.testing._stand_ins import with_stand_ins

# Around the engine's grace, then with a clock that steps back, then after any likely timeout.
_TIMES = (0, 9, 15, 16, 12, 4000, 4015)

# Each round's decision as plain data, under the words that name the sample and the time.
History = dict[str, dict[str, Any]]


class RoundFailed(Exception):
    """A round raised an error, or decided differently from another run."""


def record(
    plugins: Mapping[str, object], *, backwards: bool = False, restarts: bool = False, watched: bool = False
) -> History:
    """Run some rounds on every sample, and return the decisions.

    With `backwards`, each cluster lists its contents in reverse. With `restarts`, each round has a new
    engine and a state that has been through JSON. If it is `watched`, which is slow, any endless loop fails.
    """
    plugins = with_stand_ins(plugins)
    engine = new_engine(plugins)
    watch = few_steps if watched else nullcontext
    try:
        with watch():
            engine.needs()
    except PluginError as error:
        raise RoundFailed(f"when asked what it needs, {error}") from error
    history = {}
    for sample, cluster in samples().items():
        run = Run(engine, _reversed(cluster) if backwards else cluster)
        for now in _TIMES:
            where = f"on a cluster with {sample}, at {now} s"
            if restarts:
                _restart(run, plugins)
            _end_those_that_are_done(run.cluster, now)
            try:
                with watch():
                    decision = run.step(now)
            except PluginError as error:
                raise RoundFailed(f"{where}, {error}") from error
            history[where] = _as_plain(decision)
    return history


def record_in_subprocess(name: str, settings: object) -> History:
    """Record an installed plugin's decisions in another process, where sets of strings have another order."""
    seed = "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"
    program = f"from {__name__} import _print_history; _print_history()"
    environment = {**os.environ, "PYTHONHASHSEED": seed, "PYTHONPATH": os.pathsep.join(sys.path)}
    plugins = json.dumps({name: settings}, default=dict)
    child = subprocess.run(
        [sys.executable, "-P", "-c", program], input=plugins, env=environment, capture_output=True, text=True
    )
    if child.returncode:
        raise RoundFailed(f"in another process:\n{child.stderr}")
    history: History = json.loads(child.stdout.splitlines()[-1])  # The plugin may print too.
    return history


def _print_history() -> None:
    """Read plugins from standard input, and print their history on a line of its own."""
    print("\n" + json.dumps(record(json.load(sys.stdin))))


def new_engine(plugins: Mapping[str, object], **settings: Any) -> Engine:
    """Return an engine of its own for a run, whose plugins fail if they yield without end."""
    loaded = _load(copy.deepcopy(plugins)).plugins
    return _load({name: with_few_answers(plugin) for name, plugin in loaded.items()}, **settings)


def _load(plugins: Mapping[str, object], **settings: Any) -> Engine:
    # `check_plugin` has given the warnings of loading once already.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return Engine(plugins, queues=QUEUES, **settings)


def _end_those_that_are_done(cluster: Cluster, now: float) -> None:
    """Remove the containers whose `duration` is over, and their apps if they have nothing left."""
    for app in list(cluster.apps.values()):
        if app.duration is None or "overstays" in app.labels:
            continue
        cluster.remove(
            *[each for each in cluster.containers_of(app.id) if each.started + app.duration <= now]
        )
        if not cluster.containers_of(app.id) and app.id not in cluster.asking:
            cluster.remove(app)


def _restart(run: Run, plugins: Mapping[str, object]) -> None:
    run.engine = _load(copy.deepcopy(plugins))  # These rounds have been seen to end, and loading is slow.
    if run.state is not None:
        run.state = State.from_plain(_through_json(run.state.to_plain()))


def _reversed(cluster: Cluster) -> Cluster:
    return Cluster(
        [*cluster.nodes.values()][::-1], [*cluster.apps.values()][::-1], [*cluster.containers.values()][::-1]
    )


def _as_plain(decision: Decision) -> Any:
    starts = [[place.app, place.node, place.count] for start in decision.starts for place in start.places]
    loans = [[start.app, str(start.reason)] for start in decision.starts if start.reason]
    return _through_json({"starts": starts, "loans": loans, **decision.to_plain()})


def _through_json(plain: object) -> Any:
    return json.loads(json.dumps(plain))
