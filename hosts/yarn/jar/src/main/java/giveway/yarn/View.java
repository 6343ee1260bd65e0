package giveway.yarn;

import java.util.Map;
import java.util.Set;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerNode;

/** The cluster in one round, by id: what the child is told, and the scheduler's objects behind that. */
record View(
    Set<String> sharedPartitions,
    Map<String, Lines.Node> nodes,
    Map<String, Lines.App> apps,
    Map<String, Lines.Container> containers,
    Map<String, SchedulerNode> schedulerNodes,
    Map<String, RMContainer> rmContainers) {
  static final View EMPTY = new View(Set.of(), Map.of(), Map.of(), Map.of(), Map.of(), Map.of());
}
