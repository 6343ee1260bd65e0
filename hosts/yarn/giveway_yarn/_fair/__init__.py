"""The Fair Scheduler's configuration, as a policy for the `fair` plugin."""
