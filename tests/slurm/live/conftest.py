import pytest
from slurm_cluster import Slurm
from slurm_controller import Giveway


@pytest.fixture(scope="session")
def running_slurm():
    with Slurm() as slurm:
        yield slurm


@pytest.fixture
def slurm(running_slurm):
    yield running_slurm
    print(running_slurm.call("squeue", "--format=%i %a %T %r %N %v").stdout)
    running_slurm.empty()


@pytest.fixture
def giveway(slurm, tmp_path):
    giveway = Giveway(slurm, tmp_path)
    yield giveway
    giveway.stop()
    print(giveway.log(), *giveway.changes(), sep="\n")
    assert "Traceback" not in giveway.log()
