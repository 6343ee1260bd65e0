"""Everything that an engine says on the sample clusters, under circumstances that must not matter."""

import copy
import json
import os
import subprocess
import sys
from collections.abc import Mapping
from typing import Any

from giveway import Cluster, Engine, PluginError, State
from giveway.testing._run import Run
from giveway.testing._samples import QUEUES, samples
from giveway.testing._stand_ins import completed

# Around the engine's grace, then with a clock that steps back, then after any likely timeout.
_TIMES = (0, 9, 15, 16, 12, 4000, 4015)

Histories = dict[str, dict[str, Any]]  # by where and when: the parts of the decision


class RoundFailed(Exception):
    pass


def histories(plugins: Mapping[str, object], *, backwards: bool = False, restarts: bool = False) -> Histories:
    """Run every sample, perhaps with its lists `backwards`, or with a host that `restarts` in every round."""
    complete, said = completed(plugins), {}

    def new_engine() -> Engine:
        return Engine(copy.deepcopy(complete), queues=QUEUES)

    engine = new_engine()
    for sample, cluster in samples().items():
        run = Run(engine, _backwards(cluster) if backwards else cluster)
        for now in _TIMES:
            where = f"on a cluster with {sample}, at {now} s"
            if restarts:
                run.engine = new_engine()
                run.state = run.state and State.from_plain(_through_json(run.state.to_plain()))
            try:
                decision = run.step(now)
            except PluginError as error:
                raise RoundFailed(f"{where}, {error}") from error
            starts = [[p.app, p.node, p.count] for start in decision.starts for p in start.places]
            said[where] = _through_json({"starts": starts, **decision.to_plain()})
    return said


def histories_elsewhere(name: str, settings: object) -> Histories:
    """Run every sample in another process, where sets of strings have another order."""
    seed = "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"
    program = f"from {__name__} import _serve; _serve()"
    environment = {**os.environ, "PYTHONHASHSEED": seed, "PYTHONPATH": os.pathsep.join(sys.path)}
    asked = json.dumps({name: settings}, default=dict)
    child = subprocess.run(
        [sys.executable, "-P", "-c", program], input=asked, env=environment, capture_output=True, text=True
    )
    if child.returncode:
        raise RoundFailed(f"in another process:\n{child.stderr}")
    said: Histories = json.loads(child.stdout.splitlines()[-1])  # the plugin may print too
    return said


def _serve() -> None:
    print("\n" + json.dumps(histories(json.load(sys.stdin))))


def _backwards(cluster: Cluster) -> Cluster:
    return Cluster(
        [*cluster.nodes.values()][::-1], [*cluster.apps.values()][::-1], [*cluster.containers.values()][::-1]
    )


def _through_json(plain: object) -> Any:
    return json.loads(json.dumps(plain))
