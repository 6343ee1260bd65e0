"""What the commands that run a controller share: options, the log, and stopping."""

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

from giveway_cli._options import PATH, F
from giveway_cli._text import printable

# Less than the 30 s after which Kubernetes kills a pod.
SECONDS_TO_STOP = 10


def _as_address(context: click.Context, option: click.Parameter, text: str) -> tuple[str, int]:
    address = re.fullmatch(r"\[?(\S*?)\]?:([0-9]{1,5})", text)
    if not address or int(address[2]) > 65535:
        raise click.BadParameter(f"expected HOST:PORT, such as 0.0.0.0:8642, found {text!r}")
    return address[1], int(address[2])


def number_option(flag: str, default: int | None, least: int, help: str) -> Callable[[F], F]:
    kind = click.IntRange(least, 1_000_000)
    return click.option(flag, type=kind, default=default, show_default=True, metavar="N", help=help)


policy_option = click.option(
    "--policy",
    "policy_file",
    type=PATH,
    metavar="FILE",
    required=True,
    help="The policy, read again as it changes.",
)
listen_option = click.option(
    "--listen",
    default="127.0.0.1:8642",
    show_default=True,
    metavar="HOST:PORT",
    callback=_as_address,
    help="Where to serve /healthz and /metrics. With no host, on every address of IPv4 and IPv6.",
)


def journal_options(command: F) -> F:
    """Add `--journal` and `--journal-megabytes` to a command."""
    folder = click.option(
        "--journal",
        type=PATH,
        metavar="DIR",
        help="Keep a history there, for `giveway report` and `simulate`.",
    )
    size = number_option(
        "--journal-megabytes", 1024, 1, "The size beyond which the journal's oldest files go."
    )
    return folder(size(command))


def policy_reader(policy_file: Path) -> Callable[[], dict[str, Any]]:
    """Return a function that parses the policy file anew, or raises `InputError`."""
    from giveway import InputError
    from giveway_cli._errors import BadInput
    from giveway_cli._inputs.files import read_toml

    def read_policy() -> dict[str, Any]:
        try:
            return read_toml(policy_file, dict)
        except BadInput as error:
            raise InputError(error.message) from error

    return read_policy


def begin_serving() -> threading.Event:
    """Log to stderr, and return an event that SIGTERM and Ctrl-C set."""
    stop = threading.Event()
    for number in signal.SIGTERM, signal.SIGINT:
        signal.signal(number, lambda *_: stop.set())
    threading.Thread(target=_exit_after_deadline, args=[stop], name="exit", daemon=True).start()
    log_to_stderr()
    return stop


def _exit_after_deadline(stop: threading.Event) -> None:
    """End the process if it still runs `SECONDS_TO_STOP` after it was told to stop.

    A call to a server that hangs cannot be interrupted. The state was saved before it, so this is safe.
    """
    stop.wait()
    time.sleep(SECONDS_TO_STOP)
    logging.warning("stopped without waiting for the round to end or the cluster to answer")
    os._exit(0)


class _OneLineFormatter(logging.Formatter):
    converter = staticmethod(time.gmtime)

    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record))


def log_to_stderr() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(
        _OneLineFormatter("%(asctime)s.%(msecs)03dZ %(levelname)s %(message)s", "%Y-%m-%dT%H:%M:%S")
    )
    logging.basicConfig(level=logging.INFO, handlers=[handler])
