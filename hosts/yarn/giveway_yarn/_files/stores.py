"""Warns if the ResourceManager takes its configuration from somewhere else than the files that were read."""

from giveway_yarn._common.text import quoted
from giveway_yarn._files.properties import Properties

STORE = "yarn.scheduler.configuration.store.class"
PROVIDER = "yarn.resourcemanager.configuration.provider-class"
SHARED_FOLDER = "yarn.resourcemanager.configuration.file-system-based-store"
ASK_THE_STORE = "save the reply of /ws/v1/cluster/scheduler-conf, and give that file"

_STORES = ("memory", "leveldb", "zk", "fs")


def queue_store(site: Properties) -> str:
    """Return the store that has the Capacity Scheduler's queues, or "" if they are in its file."""
    name = site.text(STORE, "file")  # Hadoop neither trims it nor ignores its case
    if name in _STORES:
        return name
    if name != "file":
        names = ", ".join(("file", *_STORES))
        site.note_refused(STORE, f"the store {quoted(name)} is none of {names}", "write one of those")
    return ""


def warn_of_queue_store(site: Properties, store: str) -> None:
    when = "at each start" if store == "memory" else "when it is empty"
    site.note_unmodelled(
        STORE,
        f"the queues in force are in the {store} store, which the files only fill {when}, so this answer "
        f"lacks any change made through the API; {ASK_THE_STORE}",
    )


def warn_of_shared_folder(site: Properties) -> None:
    if site.text(PROVIDER).strip().endswith(".FileSystemBasedConfigurationProvider"):
        folder = quoted(site.text(SHARED_FOLDER, "/yarn/conf"))
        site.note_unmodelled(
            PROVIDER,
            f"the ResourceManager reads its files from the store {folder} on Hadoop's file system, so this "
            "answer holds only if these are copies of those",
        )
