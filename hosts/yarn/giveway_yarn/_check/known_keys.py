"""The keys that Hadoop 3.5.0's schedulers read, from the constants of its configuration classes.

A `*` stands for a name of the operator's choice.
"""

from giveway_yarn._capacity.keys import PREEMPTION
from giveway_yarn._fair.keys import PREFIX as FAIR
from giveway_yarn._files.keys import PREFIX as CAPACITY

# In these name spaces the lists are complete, so any other key is ignored.
CLOSED = (CAPACITY, FAIR, PREEMPTION, "yarn.resourcemanager.scheduler.monitor.")

_BY_PREFIX = {
    CAPACITY: """
        application.fail-fast auto-queue-creation-v2.maximum-queue-depth
        auto-queue-creation-v2.queue-expiration-time global-queue-max-application lazy-preemption-enabled
        legacy-queue-mode.enabled mapping-rule-format mapping-rule-json mapping-rule-json-file
        max-parallel-apps maximum-am-resource-percent maximum-applications minimum-user-limit-percent
        multi-node-placement-enabled multi-node-sorting.policy multi-node-sorting.policy.*
        node-locality-delay
        ordering-policy.priority-utilization.underutilized-preemption.allow-move-reservation
        ordering-policy.priority-utilization.underutilized-preemption.enabled
        ordering-policy.priority-utilization.underutilized-preemption.reserved-container-delay-ms
        per-node-heartbeat.maximum-container-assignments per-node-heartbeat.maximum-offswitch-assignments
        per-node-heartbeat.multiple-assignments-enabled queue-mappings queue-mappings-override.enable
        queue.auto.refresh.monitoring-interval rack-locality-additional-delay rack-locality-full-reset
        reservations-continue-look-all-nodes resource-calculator schedule-asynchronously.enable
        schedule-asynchronously.maximum-pending-backlogs schedule-asynchronously.maximum-threads
        schedule-asynchronously.scheduling-interval-ms skip-allocate-on-nodes-with-reserved-containers
        user-limit-factor user-metrics.enable user.max-parallel-apps user.*.max-parallel-apps
        workflow-priority-mappings workflow-priority-mappings-override.enable
    """,
    FAIR: """
        allocation.file allow-undeclared-pools am.preemption am.preemption.* assignmultiple
        continuous-scheduling-enabled continuous-scheduling-sleep-ms dynamic.max.assign
        locality-delay-node-ms locality-delay-rack-ms locality.threshold.node locality.threshold.rack
        max.assign migration.mode no-terminal-rule.check preemption preemption.cluster-utilization-threshold
        reservable-nodes sizebasedweight update-interval-ms user-as-default-queue waitTimeBeforeKill
        waitTimeBeforeNextStarvationCheck
    """,
    PREEMPTION: """
        additional_res_balance_based_on_reserved_containers conservative-drf
        intra-queue-preemption.conservative-drf intra-queue-preemption.enabled
        intra-queue-preemption.max-allowable-limit intra-queue-preemption.minimum-threshold
        intra-queue-preemption.preemption-order-policy max_ignored_over_capacity max_wait_before_kill
        monitoring_interval natural_termination_factor observe_only
        preemption-to-balance-queue-after-satisfied.enabled
        preemption-to-balance-queue-after-satisfied.max-wait-before-kill select_based_on_reserved_containers
        total_preemption_per_round
    """,
    "yarn.resourcemanager.": """
        monitor.capacity.queue-management.monitoring-interval scheduler.class scheduler.monitor.enable
        scheduler.monitor.policies
    """,
    "yarn.scheduler.": """
        configuration.store.class increment-allocation-mb increment-allocation-vcores maximum-allocation-mb
        maximum-allocation-vcores minimum-allocation-mb minimum-allocation-vcores
        reservation-threshold.increment-multiple
    """,
    "yarn.": "resource-types",
    "yarn.resource-types.": """
        memory-mb.increment-allocation memory-mb.maximum-allocation memory-mb.minimum-allocation
        vcores.increment-allocation vcores.maximum-allocation vcores.minimum-allocation
    """,
}
OF_THE_CLUSTER = [prefix + name for prefix, names in _BY_PREFIX.items() for name in names.split()]

_AFTER_A_PATH = """
    accessible-node-labels accessible-node-labels.*.capacity accessible-node-labels.*.maximum-capacity
    accessible-node-labels.*.maximum-am-resource-percent acl_administer_queue acl_administer_reservations
    acl_application_max_priority acl_list_reservations acl_submit_applications acl_submit_reservations
    allow-zero-capacity-sum auto-create-child-queue.enabled
    auto-create-child-queue.fail-on-exceeding-parent-capacity auto-create-child-queue.management-policy
    auto-create-child-queue.max-queues auto-queue-creation-v2.enabled auto-queue-creation-v2.max-queues
    auto-queue-creation-v2.maximum-queue-depth auto-queue-creation-v2.queue-auto-removal.enable
    average-capacity capacity default-application-lifetime default-application-priority
    default-node-label-expression disable_preemption instantaneous-max-capacity
    intra-queue-preemption.disable_preemption max-parallel-apps maximum-allocation maximum-allocation-mb
    maximum-allocation-vcores maximum-am-resource-percent maximum-application-lifetime maximum-applications
    maximum-capacity minimum-user-limit-percent multi-node-sorting.policy ordering-policy ordering-policy.*
    priority queues reservable reservation-agent reservation-enforcement-window reservation-move-on-expiry
    reservation-planner reservation-policy reservation-window show-reservations-as-queues state
    user-limit-factor user-settings.*.weight
"""
OF_A_QUEUE = _AFTER_A_PATH.split()

# Each of these may stand between a path and a queue's key.
TEMPLATES = (
    "leaf-queue-template.",
    "auto-queue-creation-v2.template.",
    "auto-queue-creation-v2.leaf-template.",
    "auto-queue-creation-v2.parent-template.",
)
