"""What the `giveway kube` commands share."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

import click

from giveway_cli._options import F


def access_options(command: F) -> F:
    """Add `--kubeconfig` and `--context` to a command."""
    kubeconfig = click.option(
        "--kubeconfig",
        metavar="FILE",
        envvar="KUBECONFIG",
        # As in kubectl, an empty value counts as none.
        callback=lambda _context, _option, value: value or os.environ.get("KUBECONFIG"),
        help="The cluster to use; or KUBECONFIG, or else the one in which this runs.",
    )
    context = click.option("--context", metavar="NAME", help="One of its contexts, if not the current one.")
    return kubeconfig(context(command))


def _as_mapping(context: click.Context, option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    queues: dict[str, str] = {}
    for pair in pairs:
        namespace, _, queue = pair.partition("=")
        if not namespace or queue.split(".")[0] != "root":
            raise click.BadParameter(f"expected NAMESPACE=QUEUE, such as team-a=root.a, found {pair!r}")
        if queues.setdefault(namespace, queue) != queue:
            raise click.BadParameter(f"the namespace {namespace!r} is mapped twice")
    return queues


map_option = click.option(
    "--map",
    "namespaces",
    metavar="NAMESPACE=QUEUE",
    multiple=True,
    required=True,
    callback=_as_mapping,
    help="Charge a namespace's pods to a queue, or to those below it. Repeat it for each.",
)


partition_option = click.option(
    "--partition-by",
    metavar="LABEL",
    help="Share out each pool apart: the nodes with one value of this label.",
)


@contextmanager
def using_kubernetes() -> Iterator[None]:
    """Check that the Kubernetes host is installed, and report its errors in the block as one line."""
    from giveway import InputError, PluginError
    from giveway_cli._errors import BadInput, Failure

    if find_spec("giveway_kubernetes") is None:
        raise BadInput(
            'this needs the extra "kubernetes": in a clone of giveway, pip install ".[kubernetes]"'
        )
    from giveway_kubernetes import ApiError

    try:
        yield
    except (InputError, ApiError) as error:
        raise BadInput(str(error)) from error
    except PluginError as error:
        raise Failure(str(error)) from error
