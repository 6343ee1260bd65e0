"""A sweep as `giveway simulate --json` prints it."""

from collections.abc import Sequence
from typing import Any

import attrs

from giveway_cli._commands.simulate._choices import Choice
from giveway_cli._commands.simulate._folder import PolicyFiles
from giveway_simulator import Assumption, Figures, Result, Workload


def as_plain(
    workload: Workload,
    choices: Sequence[Choice],
    results: Sequence[Result],
    policy_files: PolicyFiles,
    *,
    notes: Sequence[str],
    assumed: Sequence[Assumption],
) -> dict[str, Any]:
    """Return the results of a sweep, ready for `json.dump`."""
    rows = [
        {
            "policy": result.policy,
            **_plain_figures(result.mean),
            "nodes": result.nodes,
            "jobs": result.jobs,
            "set": dict(choice.changes),
            "best": result.best,
            "policy_file": policy_files.get((result.policy, result.nodes)),
            "seeds": [_plain_figures(figures) for figures in result.seeds],
        }
        for choice, result in zip(choices, results, strict=True)
    ]
    return {
        "jobs": max(result.jobs for result in results),
        "policies": rows,
        "never_fit": min(result.never_fit for result in results),
        "dropped": dict(workload.dropped),
        "node": dict(workload.node),
        "unit": workload.unit,
        "notes": list(notes),
        "assumptions": [{"assumed": each.sentence, "flag": each.flag} for each in assumed],
    }


def _plain_figures(figures: Figures) -> dict[str, float]:
    """Return figures by name. A count or a loss that is whole is an int; a time is always a float."""
    return {
        name: int(value) if value == int(value) and not name.startswith(("wait", "delay")) else float(value)
        for name, value in attrs.asdict(figures).items()
    }
