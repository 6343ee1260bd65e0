"""`giveway kube release`: let every gated pod go."""

from collections import Counter

import click

from giveway_cli._commands.kube._options import access_options, using_kubernetes
from giveway_cli._streams import echo, warn


@click.command()
@access_options
def release(*, kubeconfig: str | None, context: str | None) -> None:
    """Ungate every pod, withdraw every warning, and resume what was suspended.

    This is for when the controller is removed: until then, or this, gated pods wait.
    """
    from giveway_cli._errors import Failure
    from giveway_cli._text import counted, printable

    released, refused = Counter[str](), Counter[str]()
    with using_kubernetes():
        import giveway_kubernetes

        for name, refusal in giveway_kubernetes.release(
            giveway_kubernetes.Access(kubeconfig=kubeconfig, context=context),
            announce=lambda cluster: click.echo(printable(f"Releasing on {cluster}."), err=True),
        ):
            noun = "pod" if name.count("/") == 1 else "workload"
            if refusal:
                warn(f"{noun} {name}: {refusal}")
            (refused if refusal else released)[noun] += 1
    also = f" and {counted(released['workload'], 'workload')}" if released["workload"] else ""
    echo(f"Released {counted(released['pod'], 'pod')}{also}.")
    if refused:
        left = " and ".join(counted(count, noun) for noun, count in sorted(refused.items()))
        raise Failure(f"{left} could not be released")
