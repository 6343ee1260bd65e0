"""The steps of a round. `_cycle` calls them in order."""
