from html.parser import HTMLParser

import pytest

from cli_support import answer, refusal, write
from simulate_support import CLUSTER, COSTS, JOBS, NEWEST, read_runs, write_trace


class Report(HTMLParser):
    def __init__(self, folder):
        super().__init__()
        self.tags, self.links, self.texts = [], [], []
        self.feed((folder / "report.html").read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name.endswith(("href", "src"))]

    def handle_data(self, data):
        self.texts.append(data)


def simulate(folder, jobs=JOBS, *more):
    trace = write_trace(folder / "jobs.csv", jobs)
    return answer("simulate", trace, *CLUSTER, *COSTS, *NEWEST, "--out", folder / "out", *more)


def test_runs_csv_has_every_stay(tmp_path):
    simulate(tmp_path)
    header, *rows = (tmp_path / "out/runs.csv").read_text().splitlines()
    assert header == "policy,seed,job,queue,node,units,start,end,outcome,lost"
    assert sorted(rows) == [
        "capacity+newest,0,a1,root.a,n1,4,130,330,done,0",
        "capacity+newest,0,b1,root.b,n1,4,0,1000,done,0",
        "capacity+newest,0,b2,root.b,n1,4,10,130,killed,560",
        "capacity+newest,0,b2,root.b,n1,4,330,1350,done,0",
    ]


def test_the_report_has_its_charts_and_kills_and_loads_nothing(tmp_path):
    simulate(tmp_path)
    report = Report(tmp_path / "out")
    assert report.tags.count("svg") == 6
    assert "b2" in report.texts
    assert any("make room for gpu=4 of 'a1'" in text for text in report.texts)
    assert all(link.startswith("#") for link in report.links)
    assert not {"script", "link", "img"} & set(report.tags)


def test_a_report_without_kills_says_so(tmp_path):
    simulate(tmp_path, JOBS[:1])
    assert "Nothing was killed." in Report(tmp_path / "out").texts


def test_names_stay_text(tmp_path):
    job, queue = "=1+<script>\x1b[31m", "<u>$\\x{$ 研"
    simulate(tmp_path, [(*JOBS[0][:4], queue), (job, *JOBS[1][1:4], queue), JOBS[2]])
    report = Report(tmp_path / "out")
    assert not {"script", "u"} & set(report.tags)
    assert "=1+<script>\\x1b[31m" in report.texts
    assert report.texts.count(f"root.{queue}") == 4  # in three charts and in the kill
    assert "'=1+<script>\\x1b[31m" in {row["job"] for row in read_runs(tmp_path / "out")}


@pytest.mark.parametrize(("out", "cause"), [("runs.csv/below", "is not a folder"), (".", "is an input")])
def test_a_folder_that_cannot_take_the_files_is_refused(tmp_path, out, cause):
    trace = write_trace(tmp_path / "runs.csv")
    before = trace.read_bytes()
    assert cause in refusal("simulate", trace, "--out", tmp_path / out)
    assert trace.read_bytes() == before


def test_earlier_files_are_replaced_and_nothing_else_is_left(tmp_path):
    (out := tmp_path / "out").mkdir()
    write(out / "runs.csv", "old")
    simulate(tmp_path)
    assert len(read_runs(out)) == 4
    assert sorted(path.name for path in out.iterdir()) == ["report.html", "runs.csv"]
