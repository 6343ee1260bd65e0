import runpy
from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_the_embedding_gets_a_starved_queue_its_guarantee_back(capsys):
    runpy.run_path(str(EXAMPLES / "embed.py"))
    lines = [line.split(": ")[:2] for line in capsys.readouterr().out.splitlines()]
    newest = [f"train-{n}" for n in (7, 6, 5, 4)]
    assert lines == [
        *(["100", f"warn {name}"] for name in newest),
        *(["130", f"kill {name}"] for name in newest),
        ["free for tune", "gpu=4"],
    ]
