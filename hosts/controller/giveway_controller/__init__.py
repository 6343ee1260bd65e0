"""What the hosts for live clusters share. It knows nothing of any one of them.

live       the public names of the loop
_loop/     the loop: leading, saving before acting, caps, metrics and logs
_history/  what is made of a journal: its costs, its rounds and its jobs
_journal/  the journal's format, its writer and its reader
"""

from giveway_controller._history.jobs import Past, PastJob, read_past
from giveway_controller._history.report import history_of, summarize
from giveway_controller._history.rounds import Rerun, decide_again
from giveway_controller._journal.reading import read_journal
from giveway_controller._journal.refusals import Refusals
from giveway_controller._journal.writer import Journal

__all__ = [
    "Journal",
    "Past",
    "PastJob",
    "Refusals",
    "Rerun",
    "decide_again",
    "history_of",
    "read_journal",
    "read_past",
    "summarize",
]
