"""The values in Hadoop 3.5.0's `yarn-default.xml` that a scheduler's setting may name as a variable."""

YARN_DEFAULTS = {
    "yarn.am.liveness-monitor.expiry-interval-ms": "900000",
    "yarn.nm.liveness-monitor.expiry-interval-ms": "600000",
    "yarn.nodemanager.resource.cpu-vcores": "-1",
    "yarn.nodemanager.resource.memory-mb": "-1",
    "yarn.resourcemanager.nodemanagers.heartbeat-interval-ms": "1000",
    "yarn.resourcemanager.scheduler.monitor.enable": "false",
    "yarn.scheduler.maximum-allocation-mb": "8192",
    "yarn.scheduler.maximum-allocation-vcores": "4",
    "yarn.scheduler.minimum-allocation-mb": "1024",
    "yarn.scheduler.minimum-allocation-vcores": "1",
}
