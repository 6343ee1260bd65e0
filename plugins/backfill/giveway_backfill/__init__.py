"""A plugin that holds room for a large job, and lends it to jobs that end in time.

    _plugin      the settings and the hooks
    _keeper      one round: reviews the standing holds, and makes new ones
    _line        which app is next to get a hold
    _admission   whether limits and the guarantees of others would let an app run
    _choice      the nodes on which to hold room
    _survey      what one round knows of the nodes
    _forecast    when room on a node will be free
    _borrowers   the apps that run on lent room, and may overstay
    _records     what is remembered between rounds
    _reasons     the sentences

Start reading at `_keeper.py`.
"""

from giveway_backfill._plugin import Backfill

__all__ = ["Backfill"]
