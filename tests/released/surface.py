"""Prints surface.txt: the names, signatures, flags, keys, settings and codes that programs can rely on."""

import ast
import importlib
from pathlib import Path

from giveway.plugin import installed_plugins
from surface_of_command import flags, json_keys
from surface_of_modules import MODULES, names


def settings():
    for plugin in installed_plugins():
        if plugin.distribution.startswith("giveway-"):
            yield f"plugins.{plugin.name}"
            for each in plugin.describe().settings:
                yield f"plugins.{plugin.name}.{each.name} = {each.default!r} ({each.scope})"


def codes():
    """Reasons are made wherever they arise, so their codes are read off the source."""
    for package in {name.partition(".")[0] for name in MODULES}:
        for file in Path(importlib.import_module(package).__file__).parent.rglob("*.py"):
            for node in () if file.parent.name == "testing" else ast.walk(ast.parse(file.read_bytes())):
                match node:
                    case ast.Call(ast.Name("Reason"), [ast.Constant(code), *_]):
                        yield code


def surface():
    parts = names(), flags(), json_keys(), settings(), (f"reason {code}" for code in codes())
    return [line for part in parts for line in sorted(set(part))]


if __name__ == "__main__":
    print(*surface(), sep="\n")
