import pytest

from slurm_replies import Replies


@pytest.fixture
def replies(tmp_path, monkeypatch):
    return Replies(tmp_path / "bin", monkeypatch)
