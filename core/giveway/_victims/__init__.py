"""Which sets of victims are allowed. `_search` finds them across nodes, and a selector chooses among them.

`docs/laws.md` states the laws. Each has one place:

    candidates   the running containers of a claim's sources
    filter       the guards, and the claim's own rule
    sharing      who is owed and who may lose (laws 1 and 2)
    goal         which dimensions are scarce, and when there is enough room
    draft        a set of victims under trial, with all that dies with them (law 3)
    sets         going through the allowed sets (law 4)
    reprieve     sparing needless victims (law 5)

Law 6 looks at other nodes too, so it is in `_search`.
"""
