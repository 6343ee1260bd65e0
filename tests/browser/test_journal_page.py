"""The page of `giveway report`, opened from a file in a real browser."""

import pytest

from cli_support import answer
from journal_support import World

NAME = "<u>$x$研" + "long" * 30


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    world = World(tmp_path_factory.mktemp("journal"))
    world.submit(NAME, "root.a", 16, 100)
    for number in range(80):
        world.round(600) if number == 40 else world.busy_round()
    assert answer("report", world.folder, "--out", world.folder)["kills"]
    return (world.folder / "report.html").as_uri()


@pytest.mark.parametrize("width", [1280, 360])
def test_it_loads_nothing_fits_and_shows_names_as_text(browser, address, width):
    requests, messages = [], []
    with browser.new_page(viewport={"width": width, "height": 800}) as page:
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: messages.append(message.text))
        page.goto(address)
        assert (requests, messages, page.locator("u").count()) == ([address], [], 0)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        chart = page.get_by_role("img", name="Usage of root.a")
        assert chart.locator(".used").bounding_box()["height"] > 0.9 * chart.bounding_box()["height"]
        assert page.get_by_role("cell", name="root.b from root.a").is_visible()
        kill = page.locator("details", has_text=NAME).first
        kill.locator("summary").click()
        assert "with a guarantee of gpu=8" in kill.inner_text()
