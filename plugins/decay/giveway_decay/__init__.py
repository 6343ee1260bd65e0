"""A plugin that gives more of the spare room to the queues that have used less lately.

Each part imports only from those below it:

    _plugin      the settings and the hooks
    _turns       apps that are too large for their queue's share take turns; `_selector` finds their victims
    _standings   each queue's usage against its share, and the factor that follows from it
    _shares      what each active queue would be due with no factors
    _history     what each queue has used lately, kept in the plugin's memory
"""

from giveway_decay._plugin import Decay

__all__ = ["Decay"]
