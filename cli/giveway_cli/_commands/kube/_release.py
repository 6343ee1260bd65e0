"""`giveway kube release`: let every gated pod go."""

import click

from giveway_cli._commands.kube._options import access_options, using_kubernetes
from giveway_cli._streams import echo, warn


@click.command()
@access_options
def release(*, kubeconfig: str | None, context: str | None) -> None:
    """Ungate every pod, and withdraw every warning.

    This is for when the controller is removed: until then, or this, gated pods wait.
    """
    from giveway_cli._errors import Failure
    from giveway_cli._text import counted

    released = refused = 0
    with using_kubernetes():
        import giveway_kubernetes

        for pod, refusal in giveway_kubernetes.release(
            giveway_kubernetes.Access(kubeconfig=kubeconfig, context=context)
        ):
            if refusal:
                warn(f"pod {pod}: {refusal}")
                refused += 1
            else:
                released += 1
    echo(f"Released {counted(released, 'pod')}.")
    if refused:
        raise Failure(f"{counted(refused, 'pod')} could not be released")
