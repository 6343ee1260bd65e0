"""Running Slurm's commands. No shell is involved, so a job's text stays text."""

import os
import signal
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
        process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={**environment, "SLURM_JSON": "compact"},
            start_new_session=True,  # Ctrl-C is for the controller alone
        )
    except OSError as error:
        raise SlurmError(f"{command[0]}: cannot be run: {error.strerror}") from None
    with process:
        try:
            output, complaint = process.communicate(timeout=seconds)
        except subprocess.TimeoutExpired:
            raise SlurmError(f"{shown}: no answer in {seconds:g} s") from None
        finally:
            if process.returncode is None:
                # Under a site's wrapper, the real command would otherwise live on, and might act much later.
                os.killpg(process.pid, signal.SIGKILL)
    if process.returncode:
        said = " ".join((complaint or output).decode(errors="replace").split())[:300]
        if "data_parser" in said:
            said += " (giveway needs a Slurm with this version of the JSON, such as 24.11)"
        raise SlurmError(f"{shown}: {said or f'exit status {process.returncode}'}")
    return output


@contextmanager
def reading(command: str) -> Iterator[None]:
    """Report a fault in the block as one of this command's reply."""
    try:
        yield
    except ValueError as error:
        raise SlurmError(f"{command}: the reply cannot be used: {error}") from None
