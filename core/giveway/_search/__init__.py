"""The search for lawful victims across nodes, from one container to the next.

Begin with `aim`, which answers the questions of a selector's `Trial`.

    aim          the candidates and the lawful sets for one target
    target       the one container that a search is for, and what could help it
    limits       the victims and nodes for a container that a limit holds back
    priorities   the less important go first (law 6)
    outranking   the candidates that less important ones could stand in for
    thresholds   the nodes on which less important containers hold enough
    findings     where less important containers could make room, and where not
    search       what one selector's search keeps from container to container
    parked       the nodes that failed for one want, and may serve another
    together     laws 5 and 6 for all the places of a pick
    gang_search  the search for all the members of a gang at once
"""
