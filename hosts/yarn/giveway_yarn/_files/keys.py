"""Names of Hadoop's properties that several readers need."""

PREFIX = "yarn.scheduler.capacity."
PREEMPTION = "yarn.scheduler.fair.preemption"
