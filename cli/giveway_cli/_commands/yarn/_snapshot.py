"""`giveway yarn snapshot`: a state file from a live ResourceManager."""

from pathlib import Path

import click

from giveway_cli._options import PATH, json_option
from giveway_cli._streams import echo, echo_json, warn

NEVER_SHOWN = (
    "The API does not show which containers are already warned, or how long a queue has starved, "
    "so a plan of this file is a first round."
)


@click.command()
@click.argument("urls", metavar="URL...", nargs=-1, required=True)
@click.option("--out", type=PATH, metavar="STATE", required=True, help="The state file to write.")
@click.option("--user", metavar="NAME", help="Who to call as (user.name), on a cluster without Kerberos.")
@click.option("--kerberos", is_flag=True, help="Authenticate with the ticket from kinit.")
@click.option("--ca-file", type=PATH, metavar="FILE", help="The authorities to trust for HTTPS, as PEM.")
@click.option(
    "--timeout",
    type=click.IntRange(1, 3600),
    default=30,
    show_default=True,
    metavar="SECONDS",
    help="How long one reply may take.",
)
@click.option(
    "--retries",
    type=click.IntRange(0, 10),
    default=2,
    show_default=True,
    metavar="N",
    help="How often to repeat a call that stalls or finds the server busy.",
)
@click.option(
    "--concurrency",
    type=click.IntRange(1, 32),
    default=4,
    show_default=True,
    metavar="N",
    help="The most calls under way at once.",
)
@json_option
def snapshot(
    *,
    urls: tuple[str, ...],
    out: Path,
    user: str | None,
    kerberos: bool,
    ca_file: Path | None,
    timeout: int,
    retries: int,
    concurrency: int,
    as_json: bool,
) -> None:
    """Write a live cluster's state to a file.

    URL is a ResourceManager's web address, such as http://HOST:8088. Give all of them if there is a
    standby. The cluster is only read.
    """
    from giveway_cli._errors import as_bad_input
    from giveway_cli._inputs.files import write_json
    from giveway_cli._output.progress import progress_bar
    from giveway_cli._text import counted, printable
    from giveway_yarn import Access, take_snapshot

    access = Access(
        user=user,
        kerberos=kerberos,
        ca_file=ca_file,
        timeout=timeout,
        retries=retries,
        concurrency=concurrency,
    )
    with as_bad_input(), progress_bar("Reading apps") as progress:
        capture = take_snapshot(urls, access, progress=progress)
    write_json(out, capture.snapshot.to_plain(), inputs=[ca_file])

    for warning in capture.warnings:
        warn(warning)
    cluster = capture.snapshot.cluster
    counts = {"nodes": len(cluster.nodes), "apps": len(cluster.apps), "containers": len(cluster.containers)}
    if as_json:
        echo_json({"address": capture.address, **counts, "warnings": list(capture.warnings)})
    else:
        found = ", ".join(counted(count, name.removesuffix("s")) for name, count in counts.items())
        echo(printable(f"Wrote {out} from {capture.address}: {found}."))
        echo(NEVER_SHOWN)
