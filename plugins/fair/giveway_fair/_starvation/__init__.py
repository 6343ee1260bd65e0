"""Which apps have been below their share for long enough to preempt, and what they are owed."""
