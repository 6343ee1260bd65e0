"""The pairings that the laws bind, and a closed loop in which to try them."""

import json
from collections import Counter
from functools import cache

import pytest

from giveway import Engine
from giveway.testing import Run

CAPACITY = ["capacity+leastloss", "capacity+newest"]
FAIR = ["fair", "fair+leastloss", "fair+newest"]
PAIRINGS = [*CAPACITY, *FAIR]
WITH_A_SELECTOR = [name for name in PAIRINGS if "+" in name]


def pairings(names):
    """Run a test once for each pairing, which it gets as `plugins`."""
    tables = [{plugin: {} for plugin in name.split("+")} for name in names]
    return pytest.mark.parametrize("plugins", tables, ids=names)


def gpus(count):
    return {"gpu": count}


def run_of(plugins, queues, cluster, fits=None, **settings):
    """Return a run without the back-off, which would hide a loop. The `settings` are the entitlement's."""
    entitlement = next(iter(plugins))
    loaded = _loaded(json.dumps({**plugins, entitlement: settings}))
    return Run(Engine(loaded, queues=queues, backoff=0), cluster, fits=fits)


@cache
def _loaded(plugins):
    """Return the plugin objects. To look up their entry points takes longer than most of these runs."""
    return dict(Engine(json.loads(plugins)).plugins)


def settled(plugins, queues, cluster, fits=None, **settings):
    """Run until the first victims are dead and their claimants run, and check that no others follow."""
    run = run_of(plugins, queues, cluster, fits, **settings).until(80, every=80)
    assert not run.decision.victims
    return run


def killed_apps(run):
    return dict(Counter(container.app for _, container in run.kills))
