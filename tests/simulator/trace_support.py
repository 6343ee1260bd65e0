"""Loading a trace from its text."""

from giveway_simulator import load_workload


def load(folder, content, **options):
    path = folder / "trace.txt"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_workload(path, **options)


def times(workload):
    return [(job.submitted, job.duration) for job in workload.jobs]


def guesses(workload):
    """Return what was assumed about the file, rather than about the cluster, as one text."""
    return " ".join(each.sentence for each in workload.assumptions if each.flag in ("--columns", "TRACE"))
