"""The Capacity Scheduler's configuration, as a policy for the `capacity` and `fifo` plugins."""
