"""What `giveway simulate` takes where no flag, policy or trace says. Times are seconds."""

CHECKPOINT = 1800
RESTART = 120
GRACE = 30
SAVE_TIME = 20
POLICIES = ("capacity+newest", "capacity+leastloss", "fair+leastloss")

# What is printed when a flag is left out and matters.
ASSUMED = {
    "--policy": f"The policies are {', '.join(POLICIES)}.",
    "--guarantees": "Each queue is guaranteed its share of the trace's work.",
    "--grace": f"A victim is killed {GRACE} s after its warning.",
    "--checkpoint": f"Every job saves its work every {CHECKPOINT:,} s.",
    "--restart": f"A killed job needs {RESTART} s to get going again.",
    "--save-time": f"A job that saves on a warning takes {SAVE_TIME} s to do so.",
    "--seeds": "Each policy is replayed once, so no figure has a range.",
}
