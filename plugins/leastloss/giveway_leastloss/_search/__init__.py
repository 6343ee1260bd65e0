"""The search across nodes that both selectors share. A `Strategy` chooses the victims on each node."""
