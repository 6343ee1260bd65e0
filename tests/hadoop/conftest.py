import gzip
import json

from recorded_support import RECORDED


def pytest_addoption(parser):
    parser.addoption("--cases", type=int, help="Ask again for only this many cases of each recorded file.")
    parser.addoption("--served", type=int, default=1, help="Serve this many cases of each recorded file.")


def pytest_generate_tests(metafunc):
    rounds = "capacity-*.gz", "fair-*.gz"
    for argument, patterns in {
        "recorded": rounds,
        "tree": ["queues-made.*"],
        "puzzle": ["why-nothing.*"],
    }.items():
        if argument in metafunc.fixturenames:
            _parametrize(metafunc, argument, _read(patterns), metafunc.config.getoption("cases"))
    if "served" in metafunc.fixturenames:
        shown = {name: list(filter(_api_shows_all, cases)) for name, cases in _read(rounds).items()}
        _parametrize(metafunc, "served", shown, metafunc.config.getoption("served"))


def _read(patterns):
    files = {}
    for path in sorted(path for pattern in patterns for path in RECORDED.glob(pattern)):
        with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as lines:
            files[path.name.partition(".")[0]] = list(map(json.loads, lines))
    return files


def _parametrize(metafunc, argument, files, most):
    chosen = {f"{name}/{case['name']}": case for name, cases in files.items() for case in cases[:most]}
    metafunc.parametrize(argument, chosen.values(), ids=list(chosen))


def _api_shows_all(case):
    """And Hadoop has victims that do not hang on the order of names, since a snapshot has other ids."""
    state, expect = case["state"], case["expect"]
    partitions = {node["id"]: node.get("partition", "") for node in state["nodes"]}
    hidden = any(
        each.get("reserved") or each.get("partition", partitions[each["node"]]) != partitions[each["node"]]
        for each in state.get("containers", [])
    )
    return bool(expect.get("victims")) and not hidden
