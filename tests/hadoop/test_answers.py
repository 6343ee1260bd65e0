"""The recorded answers are still what Hadoop says, by the same checks that giveway has to pass."""

import pytest

from hadoop_support import ask, running
from test_recorded import CHECKS


@pytest.fixture(scope="module")
def judges():
    with running("capacity") as capacity, running("fair") as fair:
        yield {"capacity": capacity, "fair": fair}


def test_hadoop_gives_the_recorded_answer(recorded, judges):
    answer = ask(judges["fair" if "fair" in recorded else "capacity"], recorded)
    for field in sorted(recorded["expect"].keys() - {"tolerance"}):
        CHECKS[field](answer, recorded)
