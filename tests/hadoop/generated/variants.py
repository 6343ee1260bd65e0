"""The same cluster under other names, orders and pasts, on which Hadoop's chance choices fall differently."""

import copy
import json
import random
import re


def variant_of(case, number):
    """Return a case in which each queue, user, partition and node has a suffix, and lists are shuffled."""
    rng = random.Random(number)
    case = copy.deepcopy(case) | {"history": number}
    state = case["state"]
    names = {app["user"] for app in state["apps"]}
    names.update(node[field] for node in state["nodes"] for field in ("id", "partition") if node.get(field))
    for key, value in case["capacity"].items():
        if key.endswith(".queues"):
            children = value.split(",")
            names.update(children)
            case["capacity"][key] = ",".join(rng.sample(children, len(children)))
    for items in (
        state["nodes"],
        state["apps"],
        state["containers"],
        *(app["requests"] for app in state["apps"]),
    ):
        rng.shuffle(items)
    # A suffix that all names shared would keep much of their hash order.
    renamed = {name: f"{name}_v{rng.randrange(10**6)}" for name in sorted(names)}
    return json.loads(re.sub(r"\w+", lambda word: renamed.get(word[0], word[0]), json.dumps(case)))


def original_name(name):
    """Return the path of a queue, or a partition, without the suffixes of a variant."""
    return re.sub(r"_v\d+", "", name)
