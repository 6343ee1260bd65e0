"""What `giveway simulate` assumes where no flag, policy or trace says. Times are seconds."""

CHECKPOINT, RESTART, GRACE = 1800, 120, 30
POLICIES = ("capacity+newest", "capacity+leastloss", "fair+leastloss")
