"""The command's flags, and the keys of its JSON."""

import json
import tempfile
from pathlib import Path

import click
from click.testing import CliRunner

from giveway_cli import main

SAMPLES, EXAMPLES = Path(__file__).parent / "version-1", Path(__file__).parents[2] / "examples"
JOURNAL, ADDITIONS = SAMPLES.with_name("journal-1"), SAMPLES.with_name("version-1-additions")
DIMENSIONS = {"cpu", "gpu", "memory"}
KEYED_BY_THE_USER = {"set", "default", "dropped"}
# `short` starts on room that is held for `large`, so its start has a reason.
LENDING = {
    "now": 1000,
    "nodes": [{"id": "n1", "capacity": {"gpu": 4}}],
    "apps": [
        {"id": "old", "queue": "root.a", "duration": 9000},
        {"id": "large", "queue": "root.a", "requests": [{"size": {"gpu": 4}}]},
        {
            "id": "short",
            "queue": "root.a",
            "requests": [{"size": {"gpu": 1}}],
            "submitted": 999,
            "duration": 60,
        },
    ],
    "containers": [{"id": "old-1", "app": "old", "node": "n1", "size": {"gpu": 2}}],
}


def flags(command=main, path="giveway"):
    yield path
    for each in command.params:
        if isinstance(each, click.Argument):
            yield f"{path} {each.human_readable_name}"
        else:
            yield from (f"{path} {flag}" for flag in [*each.opts, *each.secondary_opts])
    for name, below in getattr(command, "commands", {}).items():
        yield from flags(below, f"{path} {name}")


def keys_in(value, place):
    if isinstance(value, list):
        yield from (key for item in value for key in keys_in(item, f"{place}[]"))
    for key, item in value.items() if isinstance(value, dict) else ():
        if key not in DIMENSIONS:
            yield f"{place}.{key}"
        if key not in KEYED_BY_THE_USER:
            yield from keys_in(item, f"{place}.{key}")


def json_keys():
    fair = SAMPLES / "state.json", "--policy", SAMPLES / "fair.toml"
    policy = "--policy", EXAMPLES / "policy.toml"
    with tempfile.TemporaryDirectory() as folder:
        roomy = Path(folder, "roomy.json")
        roomy.write_text((EXAMPLES / "state.json").read_text().replace('"gpu": 8', '"gpu": 12'))
        lending = Path(folder, "lending.json")
        lending.write_text(json.dumps(LENDING))
        loan = lending, "--policy", ADDITIONS / "policy.toml"
        calls = {
            "plan": [*fair, "--timings"],
            "plan --place": loan,
            "place --nodes=n1": loan,
            "report": [JOURNAL],
            "report --job=big": [JOURNAL],
            "report --round=1": [JOURNAL],
            "place": [roomy, *policy],
            "queues": ["--state", *fair],
            "why": ["homework", EXAMPLES / "state.json", *policy],
            "diff": [*fair, "--set", "plugins.fair.preemption=false", "--set", "queues.root.batch.weight=9"],
            "plugins": [],
            "simulate": [EXAMPLES / "jobs.csv", "--nodes=2", "--workers=1"],
            "yarn check": [folder],
        }
        for name, arguments in calls.items():
            printed = CliRunner().invoke(main, [*name.split(), *map(str, arguments), "--json"]).stdout
            command = name.partition(" --")[0]
            yield from keys_in(json.loads(printed), f"giveway {command} --json ")
