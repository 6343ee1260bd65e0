"""Find what Hadoop would refuse or ignore in a configuration, and what keeps its preemption from acting."""
