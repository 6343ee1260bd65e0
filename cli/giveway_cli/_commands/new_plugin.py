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

_LONGEST = 64
# What the new folder's own tests and build import, whether or not it is installed yet.
_NEEDED = frozenset(["conftest", "pip", "pytest", "setup", "setuptools", "test", "tests", "tox", "wheel"])
# By kind: where it goes in a policy, and a policy that has it.
_USES = {
    "guard": ("beside the others", "capacity+leastloss+{}"),
    "selector": ("in place of its selector", "capacity+{}"),
    "entitlement": ("in place of its entitlement", "{}+leastloss"),
}


@click.command()
@click.argument("name")
@click.option(
    "--kind",
    type=click.Choice(list(_USES)),
    default="guard",
    show_default=True,
    help="A guard vetoes victims, a selector chooses them, and an entitlement says who is owed.",
)
def new_plugin(*, name: str, kind: str) -> None:
    """Write a plugin with its tests into the new folder NAME.

    NAME is also how a policy names it: small letters, digits, hyphens and underscores.
    """
    from giveway_cli._errors import BadInput

    module = name.replace("-", "_")
    if fault := _fault_in(name, module):
        raise BadInput(f"{name[: 2 * _LONGEST]!r} {fault}")
    files = _files(name, module, kind)
    try:
        _write(Path(name), files)
    except OSError as error:
        raise BadInput(f"{name}: cannot be written: {error.strerror}") from error
    click.echo(f"Wrote the {kind} {name}/src/{module}.py and its tests. To install it and run them:\n")
    python = _this_python()
    click.echo(f"  {python} -m pip install -e ./{name} pytest\n  {python} -m pytest {name}\n")
    where, policy = _USES[kind]
    click.echo(f"Then put [plugins.{name}] in a policy file, {where}. Or compare:\n")
    click.echo(f"  giveway simulate --policy capacity+leastloss --policy {policy.format(name)}")


def _this_python() -> str:
    """A bare `pip` may be that of another environment, which would look for the core in an index."""
    python = Path(sys.executable)
    if python.is_relative_to(Path.cwd()):
        return shlex.quote(os.path.join(os.curdir, python.relative_to(Path.cwd())))
    return shlex.quote(str(python))


def _fault_in(name: str, module: str) -> str | None:
    from giveway.plugin import installed_plugins

    if len(name) > _LONGEST or not re.fullmatch(r"[a-z][a-z0-9]*([-_][a-z0-9]+)*", name):
        return (
            f"is no name for a plugin: use up to {_LONGEST} small letters, digits and single hyphens, "
            "with a letter first, as in night-shift"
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
