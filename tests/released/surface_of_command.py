"""The command's flags, and the keys of its JSON."""

import json
import tempfile
from pathlib import Path

import click
from click.testing import CliRunner

from giveway_cli import main

SAMPLES, EXAMPLES = Path(__file__).parent / "version-1", Path(__file__).parents[2] / "examples"
DIMENSIONS = {"gpu", "memory"}
KEYED_BY_THE_USER = {"set", "default", "dropped"}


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
        calls = {
            "plan": [*fair, "--timings"],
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
            yield from keys_in(json.loads(printed), f"giveway {name} --json ")
