"""The pages under docs/: their blocks run, their output is current and their links lead somewhere."""

import re
import shutil

import pytest
from sybil.example import SybilFailure

from giveway import InputError
from giveway.plugin import installed_plugins
from manual_support import INSTALLING_GUIDES, ROOT, run_page
from settings_page import PAGES as PLUGINS
from settings_page import settings_page

PAGES = sorted((ROOT / "docs").glob("*.md"))
NOT_RUN = {
    "kubernetes": "needs a live cluster",
    "performance": "takes minutes, and measures time",
    "results": "needs public traces",
    "slurm": "needs a live cluster",
}


@pytest.fixture(autouse=True)
def beside_the_examples(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", sorted(set(PAGES) - INSTALLING_GUIDES), ids=lambda page: page.stem)
def test_its_blocks_run(page):
    if why := NOT_RUN.get(page.stem.partition("-")[0]):
        pytest.skip(why)
    run_page(page)


@pytest.mark.parametrize(
    ("block", "error"),
    [
        ("```console\n$ echo new\nold\n```", AssertionError),
        ("```console\n$ echo new\n```", AssertionError),
        ("```sh\nfalse\ntrue\n```", AssertionError),
        ("```pycon\n>>> 1\n1\n>>> 2\n3\n```", SybilFailure),
        ("```python\nimport giveway.absent\n```", ImportError),
        ("```toml\n[plugins.capacity]\nabsent = 1\n```", InputError),
        ('<!-- skip: next "why" -->\n```sh\nfalse\n```\n```json\n{}\n```', InputError),
    ],
)
def test_a_block_that_is_wrong_fails(tmp_path, block, error):
    (tmp_path / "page.md").write_text(block + "\n")
    with pytest.raises(error):
        run_page(tmp_path / "page.md")


def test_the_settings_are_those_of_the_classes():
    assert {plugin.name for plugin in installed_plugins()} == PLUGINS.keys()
    assert (ROOT / "docs" / "settings.md").read_text("utf-8") == settings_page()


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.MULTILINE | re.DOTALL)


def links(page):
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    headings = re.findall(r"^#+ (.*)", re.sub(r"\]\([^)]*\)", "", prose(page)), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [ROOT / "README.md", *PAGES], ids=lambda page: page.stem)
def test_its_links_lead_somewhere(page):
    for path, anchor in links(page):
        assert path.exists()
        assert not anchor or anchor in anchors(path)


def test_the_index_lists_every_page():
    index = ROOT / "docs" / "README.md"
    assert {path for path, _ in links(index)} >= set(PAGES) - {index}
