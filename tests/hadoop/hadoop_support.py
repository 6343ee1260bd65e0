"""Run the Java programs in reference/, which wrap real Hadoop."""

import json
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

RUN = Path(__file__).parent / "reference" / "run"


@contextmanager
def running(*arguments):
    """Each program ends when its input does."""
    command = ["bash", RUN, *map(str, arguments)]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"
    ) as process:
        yield process


def ask(judge, case):
    print(json.dumps(case), file=judge.stdin, flush=True)
    line = judge.stdout.readline()
    assert line, "Hadoop did not answer; it needs Java 17 and Maven"
    return json.loads(line)


@contextmanager
def resource_manager(case, folder):
    """The address of a real ResourceManager on loopback, in which the case stands still."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (folder / "case.json").write_text(json.dumps(case))
    with running("serve", folder / "case.json", port) as process:
        assert "ready\n" in process.stdout, "the ResourceManager did not start"
        yield f"http://127.0.0.1:{port}"
