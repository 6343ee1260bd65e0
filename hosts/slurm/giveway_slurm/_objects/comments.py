"""The words in a job's two comments. Its owner writes `Comment`, and only an admin `AdminComment`."""

import re

_WARNING = re.compile(r" ?giveway:kill-at=([0-9]{1,12})")
_TIME = re.compile(r"giveway:(checkpointed|ready)=([0-9]{1,12})(?![0-9])")
_SIGNAL = re.compile(r"giveway:signal=((?:B:)?(?:USR1|USR2|URG|HUP|INT|TERM))\b")


def warning_in(admin_comment: str) -> int | None:
    """Return the time at which a job has been told that it may be killed."""
    found = _WARNING.search(admin_comment)
    return int(found[1]) if found else None


def with_warning(admin_comment: str, kill_at: int | None) -> str:
    """Return an admin's comment with this warning or with none. What the site wrote there stays."""
    rest = _WARNING.sub("", admin_comment)
    if kill_at is None:
        return rest
    return f"{rest}{' ' if rest else ''}giveway:kill-at={kill_at}"


def times_in(comment: str) -> dict[str, int]:
    """Return when the job was last `checkpointed`, and the warning for which it is `ready`."""
    return {word: int(time) for word, time in _TIME.findall(comment)}


def signal_in(comment: str) -> str | None:
    """Return the signal that a job wants with its warning. `B:` means its batch shell, as for sbatch."""
    found = _SIGNAL.search(comment)
    return found[1] if found else None
