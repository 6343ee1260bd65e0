"""Running Slurm's commands. No shell is involved, so a job's text stays text."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

from giveway_controller.live import HostError

# These would filter what a command shows, or change what it does.
_IGNORED_VARIABLES = ("SQUEUE_", "SCANCEL_", "SCONTROL_", "SACCTMGR_", "SLURM_BITSTR_LEN")


class SlurmError(HostError):
    """One of Slurm's commands failed, hung, or gave a reply that cannot be read."""


def call(*command: str, seconds: float) -> bytes:
    """Return a command's output. It needs a time limit, as it retries while slurmctld is down."""
    environment = {name: text for name, text in os.environ.items() if not name.startswith(_IGNORED_VARIABLES)}
    shown = " ".join(command)[:200]
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=seconds,
            env={**environment, "SLURM_JSON": "compact"},
            start_new_session=True,  # Ctrl-C is for the controller alone
        )
    except subprocess.TimeoutExpired:
        raise SlurmError(f"{shown}: no answer in {seconds:g} s") from None
    except OSError as error:
        raise SlurmError(f"{command[0]}: cannot be run: {error.strerror}") from None
    if done.returncode:
        said = " ".join((done.stderr or done.stdout).decode(errors="replace").split())[:300]
        if "data_parser" in said:
            said += " (giveway needs a Slurm with this version of the JSON, such as 24.11)"
        raise SlurmError(f"{shown}: {said or f'exit status {done.returncode}'}")
    return done.stdout


@contextmanager
def reading(command: str) -> Iterator[None]:
    """Report a fault in the block as one of this command's reply."""
    try:
        yield
    except ValueError as error:
        raise SlurmError(f"{command}: the reply cannot be used: {error}") from None
