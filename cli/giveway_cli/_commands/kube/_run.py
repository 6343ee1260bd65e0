"""`giveway kube run`: the controller."""

import logging
import os
import re
import signal
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from giveway_cli._commands.kube._options import access_options, map_option, partition_option, using_kubernetes
from giveway_cli._options import PATH, F
from giveway_cli._text import printable

# Less than the 30 s after which Kubernetes kills a pod.
SECONDS_TO_STOP = 10


def _as_address(context: click.Context, option: click.Parameter, text: str) -> tuple[str, int]:
    address = re.fullmatch(r"\[?(\S*?)\]?:([0-9]{1,5})", text)
    if not address or int(address[2]) > 65535:
        raise click.BadParameter(f"expected HOST:PORT, such as 0.0.0.0:8642, found {text!r}")
    return address[1], int(address[2])


def _number_option(flag: str, default: int | None, least: int, help: str) -> Callable[[F], F]:
    kind = click.IntRange(least, 1_000_000)
    return click.option(flag, type=kind, default=default, show_default=True, metavar="N", help=help)


@click.command()
@click.option(
    "--policy",
    "policy_file",
    type=PATH,
    metavar="FILE",
    required=True,
    help="The policy, read again as it changes.",
)
@map_option
@partition_option
@click.option(
    "--enforce", is_flag=True, help="Admit, warn and evict. Without this, only log what would be done."
)
@access_options
@click.option(
    "--home",
    default="giveway",
    show_default=True,
    metavar="NAMESPACE",
    help="Where its Lease and its state are.",
)
@click.option(
    "--listen",
    default="127.0.0.1:8642",
    show_default=True,
    metavar="HOST:PORT",
    callback=_as_address,
    help="Where to serve /healthz and /metrics. With no host, on every address of IPv4 and IPv6.",
)
@_number_option(
    "--evictions-per-round", 20, 1, "The most pods that one round evicts, unless a gang is larger."
)
@_number_option("--evictions-per-hour", 200, 0, "The most pods that are evicted in any hour.")
@_number_option(
    "--exit-seconds", 600, 1, "The most of its termination grace period that an evicted pod gets."
)
@_number_option("--lease-seconds", 15, 3, "How long a standby waits for a leader that has gone silent.")
@click.option(
    "--nominate/--no-nominate",
    default=True,
    help="Whether to hold freed room against unmapped pods, by nominatedNodeName.",
)
@click.option(
    "--suspend/--no-suspend",
    default=True,
    help="Whether to suspend and resume a Job or JobSet that goes whole, in place of evicting its pods.",
)
@_number_option(
    "--budget-seconds", None, 0, "The longest that disruption budgets keep a pod from room that it is owed."
)
@_number_option(
    "--autoscale-after",
    None,
    0,
    "Ungate a pod that has had no room for so many seconds, so that an autoscaler sees it.",
)
@click.option(
    "--journal", type=PATH, metavar="DIR", help="Keep a history there, for `giveway report` and `simulate`."
)
@_number_option("--journal-megabytes", 1024, 1, "The size beyond which the journal's oldest files go.")
def run(*, policy_file: Path, kubeconfig: str | None, context: str | None, **options: Any) -> None:
    """Observe a cluster under a policy, or enforce it.

    Only the pods of mapped namespaces are ever touched. It runs until SIGTERM or Ctrl-C.
    """
    from giveway import InputError
    from giveway_cli._errors import BadInput
    from giveway_cli._inputs.files import read_toml

    def read_policy() -> dict[str, Any]:
        try:
            return read_toml(policy_file, dict)
        except BadInput as error:
            raise InputError(error.message) from error

    stop = threading.Event()
    for number in signal.SIGTERM, signal.SIGINT:
        signal.signal(number, lambda *_: stop.set())
    threading.Thread(target=_exit_after_deadline, args=[stop], name="exit", daemon=True).start()
    _log_to_stderr()
    with using_kubernetes():
        import giveway_kubernetes

        access = giveway_kubernetes.Access(kubeconfig=kubeconfig, context=context)
        giveway_kubernetes.run(
            access, giveway_kubernetes.Options(**options), read_policy, stop, policy_name=str(policy_file)
        )


def _exit_after_deadline(stop: threading.Event) -> None:
    """End the process if it still runs `SECONDS_TO_STOP` after it was told to stop.

    A call to a server that hangs cannot be interrupted. The state was saved before it, so this is safe.
    """
    stop.wait()
    time.sleep(SECONDS_TO_STOP)
    logging.warning("stopped without waiting for the round to end or the API server to answer")
    os._exit(0)


class _OneLineFormatter(logging.Formatter):
    converter = staticmethod(time.gmtime)

    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record))


def _log_to_stderr() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(
        _OneLineFormatter("%(asctime)s.%(msecs)03dZ %(levelname)s %(message)s", "%Y-%m-%dT%H:%M:%S")
    )
    logging.basicConfig(level=logging.INFO, handlers=[handler])
