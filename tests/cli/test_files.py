import pytest

from cli_support import PLUGINS, POLICY, STATE, answer, example_state, refusal, write


def edited(kind, index, **fields):
    state = example_state()
    state[kind][index].update(fields)
    return state


BAD_STATES = {
    "empty": ("", "the file is empty"),
    "truncated": (STATE.read_bytes()[:200], "ends too soon"),
    "a missing comma": ('{"nodes": [],\n "apps": [1 2]}', "line 2, column 13: not valid JSON"),
    "deep": ("[" * 200_000, "nested more than 32 levels"),
    "less deep": ('{"nodes": [' + "[" * 500 + "]" * 500 + "]}", "nodes[0]"),
    "latin-1": ('{"nodes": [{"id": "é"}]}'.encode("latin-1"), "byte 19: not UTF-8"),
    "a repeated key": ('{"nodes": [{"capacity": {"gpu": 1, "gpu": 2}}]}', "nodes[0].capacity: the key 'gpu'"),
    "an endless number": ('{"now": ' + "9" * 100_000 + "}", "digits"),
    "a list": ([], "list"),
    "a misspelt field": (edited("containers", 1, startd=1), "startd"),
    "a repeated id": (edited("containers", 1, id="serving-1"), "serving-1"),
    "negative": (edited("containers", 3, size={"gpu": -1}), "containers[3].size.gpu"),
    "fractional": (edited("containers", 3, size={"gpu": 0.5}), "containers[3].size.gpu"),
    "NaN": (edited("containers", 3, started=float("nan")), "containers[3].started"),
    "an unknown node": (edited("containers", 3, node="n9"), "n9"),
    "an unknown queue": (edited("apps", 0, queue="root.prd"), "root.prd"),
    "a parent queue": (edited("apps", 0, queue="root"), "serving"),
}

BAD_POLICIES = {
    "empty": ("", "the file is empty"),
    "truncated": (PLUGINS + '[queues."root.a', "not valid TOML"),
    "a repeated table": (PLUGINS + PLUGINS, "line 3"),
    "deep arrays": ("grace = " + "[" * 200_000, "nested more than 32 levels"),
    "a deep key": ("a." * 200_000 + "a = 1", "nested more than 32 levels"),
    "a deep quoted key": ('x = {y = """\n""", ' + '"a".' * 200_000 + "a = 1}", "nested more than 32 levels"),
    "too large": (PLUGINS + "#" * (4 << 20), "limit of 4 MiB"),
    "a misspelt field": ("grce = 3\n" + PLUGINS, "grce"),
    "NaN": ("grace = nan\n" + PLUGINS, "grace"),
    "a date": ("grace = 2020-01-01\n" + PLUGINS, "grace"),
    "negative": (PLUGINS + '[queues."root.a"]\nguarantee = {gpu = -1}', "guarantee"),
    "a misspelt setting": ("[plugins.capacity]\ndampng = 1\n[plugins.fifo]", "damping"),
    "a missing plugin": (PLUGINS + "[plugins.fifi]", "fifi"),
}


@pytest.mark.parametrize(("content", "expected"), BAD_STATES.values(), ids=BAD_STATES)
def test_a_bad_state_is_refused_with_file_place_and_cause(tmp_path, content, expected):
    path = write(tmp_path / "bad.json", content)
    message = refusal("plan", path, "--policy", POLICY, "--json")
    assert expected in message.partition(f"{path}: ")[2]


@pytest.mark.parametrize(("content", "expected"), BAD_POLICIES.values(), ids=BAD_POLICIES)
def test_a_bad_policy_is_refused_with_file_place_and_cause(tmp_path, content, expected):
    path = write(tmp_path / "bad.toml", content)
    message = refusal("plan", STATE, "--policy", path, "--json")
    assert expected in message.partition(f"{path}: ")[2]


def test_a_state_past_the_size_limit_is_refused(tmp_path):
    path = tmp_path / "huge.json"
    with path.open("wb") as file:
        file.truncate((256 << 20) + 1)
    assert "limit of 256 MiB" in refusal("plan", path, "--policy", POLICY)


@pytest.mark.parametrize("name", ["missing", "."])
def test_a_path_that_is_no_file_is_named(tmp_path, name):
    assert f"{tmp_path / name}: cannot be read" in refusal("plan", tmp_path / name, "--policy", POLICY)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_files_as_windows_saves_them_give_the_same_answer(tmp_path, encoding):
    def saved(path):
        return write(tmp_path / path.name, path.read_text().replace("\n", "\r\n").encode(encoding))

    state, policy = saved(STATE), saved(POLICY)
    assert answer("plan", state, "--policy", policy) == answer("plan", STATE, "--policy", POLICY)


def test_dots_in_comments_and_text_are_no_nesting(tmp_path):
    dots = "." * 100
    content = f"# {dots}\n{POLICY.read_text()}capacity.user_weights = {{\"{dots}\" = 1.0, 'x{dots}' = 1.0}}"
    assert answer("plan", STATE, "--policy", write(tmp_path / "policy.toml", content))["victims"]
