"""Read a Kubernetes cluster as a giveway cluster, and enforce a policy on it.

Tenants create pods with a scheduling gate, so kube-scheduler leaves them alone. In each round the controller
maps the nodes and pods to the engine's values, asks for a decision, saves its own record, and then acts:
it removes the gates of pods that may start, and warns and later evicts those that must give way.

Each part imports only from those below it:

    _controller/   what the loop of `giveway_controller.live` calls, and carrying out or rehearsing actions
    _snapshot      `giveway kube snapshot`
    _release       `giveway kube release`
    _client/       all traffic with the API server: informers, writes, the lease and the stored record
    _planning/     one round without I/O: from objects and the last record to actions and the next record
    _placement/    asking the engine about pods with several pools, rules between pods or preferences
    _mapping/      from nodes, pods and namespaces to the engine's cluster, queues and policy
    _objects/      from the API's JSON to small values: pods, nodes, volumes, devices and the like
    _log, _options

Start reading at `plan_round` in `_planning/plan.py`. A warning becomes an eviction in `_planning/victims.py`.
One cluster is kept from round to round, and `_mapping/kept_cluster.py` maps only what has changed.
"""

from giveway_kubernetes._client.access import Access
from giveway_kubernetes._client.api import ApiError
from giveway_kubernetes._controller.loop import run
from giveway_kubernetes._options import Options
from giveway_kubernetes._release import release
from giveway_kubernetes._snapshot import Capture, snapshot_of, take_snapshot

__all__ = ["Access", "ApiError", "Capture", "Options", "release", "run", "snapshot_of", "take_snapshot"]
