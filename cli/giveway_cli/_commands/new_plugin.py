"""`giveway new-plugin`: a distribution that installs, and passes its tests, at once."""

import keyword
import os
import re
import shlex
import shutil
import sys
from pathlib import Path
from string import Template

import click

from giveway_cli._streams import echo

_MAX_NAME_LENGTH = 64
# What the new folder's own tests and build import, whether or not it is installed yet.
_NEEDED = frozenset(["conftest", "pip", "pytest", "setup", "setuptools", "test", "tests", "tox", "wheel"])
# By kind: where it goes in a policy, and a policy that has it.
_USES = {
    "guard": ("beside the others", "capacity+leastloss+{}"),
    "selector": ("in place of its selector", "capacity+{}"),
    "entitlement": ("in place of its entitlement", "{}+leastloss"),
    "addition": ("beside the others", "capacity+leastloss+{} --estimates exact"),
}


@click.command()
@click.argument("name")
@click.option(
    "--kind",
    type=click.Choice(list(_USES)),
    default="guard",
    show_default=True,
    help="A guard vetoes victims, a selector chooses them, an entitlement says who is owed, "
    "and an addition adds to an entitlement's policy.",
)
def new_plugin(*, name: str, kind: str) -> None:
    """Write a plugin with its tests into the new folder NAME.

    NAME is also how a policy names it: small letters, digits, hyphens and underscores.
    """
    from giveway_cli._errors import BadInput, writing

    module = name.replace("-", "_")
    problem = _problem_with(name, module)
    if problem:
        raise BadInput(f"{name[: 2 * _MAX_NAME_LENGTH]!r} {problem}")
    files = _files(name, module, kind)
    with writing(Path(name)):
        _write(Path(name), files)
    echo(f"Wrote the {kind} {name}/src/{module}.py and its tests. To install it and run them:\n")
    python = _this_python()
    echo(f"  {python} -m pip install -e ./{name} pytest\n  {python} -m pytest {name}\n")
    where, policy = _USES[kind]
    echo(f"Then put [plugins.{name}] in a policy file, {where}. Or compare:\n")
    echo(f"  giveway simulate --policy capacity+leastloss --policy {policy.format(name)}")


def _this_python() -> str:
    """Return the shell's word for this Python.

    A bare `pip` may be that of another environment, which would look for the core in an index.
    """
    python = Path(sys.executable)
    if python.is_relative_to(Path.cwd()):
        return shlex.quote(os.path.join(os.curdir, python.relative_to(Path.cwd())))
    return shlex.quote(str(python))


def _problem_with(name: str, module: str) -> str | None:
    """Say why a name will not do for a new plugin, or return None."""
    from giveway.plugin import installed_plugins

    if len(name) > _MAX_NAME_LENGTH or not re.fullmatch(r"[a-z][a-z0-9]*([-_][a-z0-9]+)*", name):
        return (
            f"is no name for a plugin: use up to {_MAX_NAME_LENGTH} small letters, digits and "
            "single hyphens, with a letter first, as in night-shift"
        )
    if Path(name).exists() or Path(name).is_symlink():
        return "already exists here; choose another name, or remove it"
    for plugin in installed_plugins():
        if plugin.name.replace("-", "_") == module:
            return f"is the name of a plugin that {plugin.distribution} has installed"
    if keyword.iskeyword(module):
        return "is a keyword of Python, and so cannot name a module"
    if module in sys.stdlib_module_names:
        return "would shadow a module of Python's standard library"
    if _is_taken(module):
        return "would shadow a package that is installed, or that the plugin needs"
    return None


def _is_taken(module: str) -> bool:
    from importlib.metadata import distributions
    from importlib.util import find_spec

    is_ours = module in ("giveway", "giveway_kubernetes")  # the others are installed with the command
    return is_ours or module in _NEEDED or any(distributions(name=module)) or find_spec(module) is not None


def _files(name: str, module: str, kind: str) -> dict[str, str]:
    """Return the text of each new file, by its path in the folder."""
    from importlib.metadata import version
    from importlib.resources import files

    templates = {
        f"src/{module}.py": f"{kind}.py",
        f"tests/test_{module}.py": f"test_{kind}.py",
        "pyproject.toml": "pyproject.toml",
        "tox.ini": "tox.ini",
        "README.md": "README.md",
        ".gitignore": "gitignore",
    }
    folder = files("giveway_cli") / "_templates"
    words = {"name": name, "module": module, "Class": kind.title(), "where": _USES[kind][0]}
    words["core_version"] = version("giveway-core")
    return {
        path: Template((folder / f"{template}.in").read_text("utf-8")).substitute(words)
        for path, template in templates.items()
    }


def _write(folder: Path, files: dict[str, str]) -> None:
    """Make the folder with all its files, or leave none."""
    folder.mkdir()
    try:
        for path, text in files.items():
            (folder / path).parent.mkdir(exist_ok=True)
            (folder / path).write_text(text, "utf-8")
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
