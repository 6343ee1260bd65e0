"""Two selectors that choose victims so that a waiting request then fits a node.

Each layer imports only from those below it:

    _leastloss, _newest   the two plugins; start reading here
    _moves/               the containers that restart elsewhere, and their destinations
    _loss/                what a kill loses, and the victims on one node that lose the least
    _search/              the search across nodes that both share
"""

from giveway_leastloss._leastloss import LeastLoss
from giveway_leastloss._newest import Newest

__all__ = ["LeastLoss", "Newest"]
