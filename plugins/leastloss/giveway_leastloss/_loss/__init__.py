"""The strategy of `leastloss`: what a kill loses, and the victims on one node that lose the least."""
