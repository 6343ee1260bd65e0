"""Which sets of victims are allowed. A selector chooses among them.

`docs/laws.md` states the laws. Each has one place:

    filter       the guards, and the claim's own rule
    sharing      who is owed and who may lose (laws 1 and 2)
    goal         which dimensions are scarce, and when there is enough room
    draft        a set of victims under trial, with all that dies with them (law 3)
    sets         going through the allowed sets (law 4)
    reprieve     sparing needless victims (law 5)
    findings     where less important containers could make room, and where not
    parked       the nodes that failed for one want, and may serve another
    priorities   the less important go first (law 6)
    search       what one selector's search keeps from container to container
    aim          the search for the room of one container, which ties these together
    gang_search  the search for all the members of a gang at once
"""
