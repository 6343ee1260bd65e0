"""Asking the engine about pods whose place depends on more than a test of each node.

The engine knows one partition for a request, and one verdict for a request on a node. So with several pools,
with rules between pods or with preferences, a round asks it more than once. Start at `decide.py`.
"""
