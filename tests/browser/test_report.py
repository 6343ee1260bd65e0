"""The simulator's report, opened from a file in a real browser."""

import pytest

from cli_support import answer
from simulate_support import CLUSTER, JOBS, NEWEST, write_trace

LONG = "<u>$x$研" + "long" * 30
SWEEPS = {
    "one policy": (JOBS, NEWEST),
    "many values": (
        JOBS,
        [
            *NEWEST,
            "--vary",
            "grace=0,9,99,999",
            "--vary",
            "queues.root.b.preemptable=true,false",
            "--seeds",
            2,
        ],
    ),
    "racks": ([*JOBS, ("gang", 20, 100, 16, "a")], [*NEWEST, "--nodes", 4, "--rack-size", 2]),
    "long names": ([(LONG + job[0], *job[1:4], LONG + job[4]) for job in JOBS], ["--nodes", 2]),
}
# Text that reaches out of its chart is cut off. A page scrolls only downwards, though a table may sideways.
FAULTS = """() => {
    const page = document.documentElement;
    const cut = [...document.querySelectorAll("svg text")].filter(text => {
        const own = text.getBoundingClientRect(), chart = text.closest("svg").getBoundingClientRect();
        return own.left < chart.left - 1 || own.right > chart.right + 1
            || own.top < chart.top - 1 || own.bottom > chart.bottom + 1;
    });
    return cut.map(text => text.textContent).concat(page.scrollWidth > page.clientWidth ? ["too wide"] : []);
}"""


@pytest.fixture(scope="module", params=SWEEPS)
def report(request, tmp_path_factory):
    folder, (jobs, flags) = tmp_path_factory.mktemp("sweep"), SWEEPS[request.param]
    trace = write_trace(folder / "jobs.csv", jobs)
    result = answer("simulate", trace, *CLUSTER, *flags, "--workers", 1, "--out", folder)
    return (folder / "report.html").as_uri(), result["policies"], "--rack-size" in flags


@pytest.mark.parametrize("width", [1280, 360])
def test_it_loads_nothing_logs_nothing_and_fits(browser, report, width):
    address, rows, has_racks = report
    requests, messages = [], []
    with browser.new_page(viewport={"width": width, "height": 800}) as page:
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: messages.append(message.text))
        page.on("pageerror", lambda error: messages.append(error.message))
        page.goto(address)
        assert (requests, messages, page.evaluate(FAULTS)) == ([address], [], [])
        assert page.get_by_role("img", name="Work lost against mean wait").first.is_visible()
        for name in "The mean and the longest wait", "Each queue's part of the work":
            assert page.get_by_role("img", name=name).first.is_visible()
        assert bool(page.get_by_role("heading", name="Gangs split across racks").count()) == has_racks
        files = [row["policy_file"] for row in rows if row["policy_file"]]
        assert page.locator("tr.best code").all_inner_texts() == files
