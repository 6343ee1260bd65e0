"""The exported names with their members, and those of the classes that they hand out."""

import importlib
import inspect
import typing

import attrs

MODULES = [
    *("giveway", "giveway.explain", "giveway.plugin", "giveway.testing"),
    *("giveway_capacity", "giveway_fair", "giveway_fifo", "giveway_guards", "giveway_leastloss"),
    *("giveway_backfill", "giveway_decay", "giveway_topology"),
    *(
        "giveway_controller",
        "giveway_controller.live",
        "giveway_kubernetes",
        "giveway_simulator",
        "giveway_slurm",
        "giveway_yarn",
        "giveway_yarn.live",
    ),
    "giveway_job",
]
OPERATORS = ["add", "sub", "mul", "and", "or", "contains", "getitem", "iter", "len", "str"]
# Users never make these themselves, so their constructors are not public.
MADE_BY_GIVEWAY = {
    *("ClusterView", "Decision", "Hold", "QueueTree", "Round", "Taken", "Trial", "Victim", "State"),
    *("ApiError", "Capture", "Conf", "Figures", "Finding", "Report", "Result", "Workload"),
    *("Past", "PastJob", "Rerun"),
    *("FittedPolicy", "Kill", "Replay", "Stay"),
    *("Event", "InstalledPlugin", "Killable", "Mark", "Usage"),
    *("Advice", "Change", "Diff", "Difference", "Explanation", "Step"),
}
# These were pinned under the heading of returned classes before they were exported, and stay there too.
ALSO_LISTED_AS_RETURNED = {"InstalledPlugin", "Killable", "Mark", "Usage"}


def exported():
    for module in map(importlib.import_module, MODULES):
        yield from ((f"{module.__name__}.{name}", getattr(module, name)) for name in module.__all__)


def is_ours(value):
    return getattr(value, "__module__", "").startswith("giveway")


def is_plugin(cls):
    return any(name.startswith("giveway_") for name in dir(cls))


def members(cls):
    names = [name for name in dir(cls) if not name.startswith("_")] + [f"__{name}__" for name in OPERATORS]
    for name in sorted(names):
        owner = next((base for base in cls.__mro__ if name in vars(base)), None)
        if is_ours(owner):
            yield name, getattr(cls, name)


def parameters(function):
    """Annotations are left out: their spelling differs between versions of Python."""

    def bare(parameter):
        default = parameter.default
        is_plain = default is parameter.empty or isinstance(default, str | int | float | None)
        return parameter.replace(annotation=parameter.empty, default=default if is_plain else ...)

    listed = [bare(each) for each in inspect.signature(function).parameters.values() if each.name != "self"]
    return str(inspect.Signature(listed)).replace("Ellipsis", "...")


def classes_in(hint):
    if isinstance(hint, type) and is_ours(hint):
        yield hint
    for part in hint if isinstance(hint, list) else typing.get_args(hint):
        yield from classes_in(part)


def handed_out_by(value):
    """Our classes that a caller gets from a function, a property or a field."""
    if isinstance(value, type):
        fields = attrs.fields(value) if attrs.has(value) else ()
        yield from (
            cls for field in fields if not field.name.startswith("_") for cls in classes_in(field.type)
        )
        yield from (cls for _, member in members(value) for cls in handed_out_by(member))
    else:
        function = value.fget if isinstance(value, property) else value
        yield from classes_in(getattr(function, "__annotations__", {}).get("return"))


def described(name, value):
    yield name + parameters(value) if inspect.isroutine(value) else name
    if isinstance(value, type) and not is_plugin(value):  # its fields are listed as settings
        yield from (line for each, member in members(value) for line in described(f"{name}.{each}", member))


def names():
    known, reached = dict(exported()), []
    for name, value in known.items():
        yield from described(name, value)
        if isinstance(value, type) and value.__name__ not in MADE_BY_GIVEWAY and not is_plugin(value):
            yield name + parameters(value)
        reached += handed_out_by(value)
    known = {
        name: value for name, value in known.items() if name.rpartition(".")[2] not in ALSO_LISTED_AS_RETURNED
    }
    for cls in reached:
        if cls not in known.values():
            name = f"({cls.__module__.partition('.')[0]} returns) {cls.__name__}"
            known[name] = cls
            yield from described(name, cls)
            reached += handed_out_by(cls)
