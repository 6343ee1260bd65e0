package giveway.yarn;

import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.hadoop.yarn.api.records.ExecutionType;
import org.apache.hadoop.yarn.api.records.NodeLabel;
import org.apache.hadoop.yarn.api.records.NodeState;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.server.resourcemanager.RMContext;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.AbstractYarnScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerApplicationAttempt;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerNode;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler;

/** Reads the cluster while the scheduler runs on. It takes only the short locks of single nodes and apps. */
final class ClusterReader {
  /** A container's line of the last round. Resizing a container replaces its {@code resource}. */
  private record Known(Resource resource, Lines.Container line) {}

  private final RMContext context;
  private final AbstractYarnScheduler<?, ?> scheduler;
  private final Holds holds;
  private final Sizes sizes;
  private final boolean hasPartitions;
  private Map<RMContainer, Known> known = Map.of();

  ClusterReader(RMContext context, AbstractYarnScheduler<?, ?> scheduler, Holds holds) {
    this.context = context;
    this.scheduler = scheduler;
    this.holds = holds;
    this.sizes = new Sizes(scheduler);
    this.hasPartitions = scheduler instanceof CapacityScheduler;
  }

  /**
   * Reads containers before requests. One that starts in between is then in neither, and its room seems free.
   * The other way round it would be in both, and somebody might be killed for it.
   */
  View read() {
    Map<RMContainer, Known> before = known;
    known = new IdentityHashMap<>(before.size());
    View view = new View(
        sharedPartitions(),
        new HashMap<>(),
        new HashMap<>(),
        new HashMap<>(2 * before.size()),
        new HashMap<>(),
        new HashMap<>(2 * before.size()));
    for (SchedulerNode node : scheduler.getNodeTracker().getAllNodes()) {
      addNode(node, view, before);
    }
    AppReader apps = new AppReader(context, sizes, holds, view.schedulerNodes());
    scheduler.getSchedulerApplications().forEach((id, app) -> view.apps().put(id.toString(), apps.read(id, app)));
    // The containers of an app that has ended are on their way out.
    view.containers().values().removeIf(container -> !view.apps().containsKey(container.app()));
    return view;
  }

  /** Returns the current attempt of each app that has one. */
  List<SchedulerApplicationAttempt> attempts() {
    return scheduler.getSchedulerApplications().values().stream()
        .<SchedulerApplicationAttempt>map(app -> app.getCurrentAppAttempt())
        .filter(Objects::nonNull)
        .toList();
  }

  private Set<String> sharedPartitions() {
    return context.getNodeLabelManager().getClusterNodeLabels().stream()
        .filter(label -> hasPartitions && !label.isExclusive())
        .map(NodeLabel::getName)
        .collect(Collectors.toSet());
  }

  /** Lists containers by node, as a killed one leaves its app at once but keeps its room until it exits. */
  private void addNode(SchedulerNode node, View view, Map<RMContainer, Known> before) {
    Lines.Node line = new Lines.Node(
        node.getNodeID().toString(),
        Sizes.all(node.getTotalResource()),
        node.getRackName(),
        hasPartitions ? node.getPartition() : "",
        node.getRMNode().getState() != NodeState.DECOMMISSIONING);
    view.nodes().put(line.id(), line);
    view.schedulerNodes().put(line.id(), node);

    RMContainer reservation = node.getReservedContainer();
    if (reservation != null) {
      addContainer(reservation, true, line, view, before);
    }
    for (RMContainer container : node.getCopiedListOfRunningContainers()) {
      if (container.getExecutionType() == ExecutionType.GUARANTEED) {
        addContainer(container, false, line, view, before);
      }
    }
  }

  private void addContainer(
      RMContainer container, boolean isReserved, Lines.Node node, View view, Map<RMContainer, Known> before) {
    Resource resource = container.getContainer().getResource();
    boolean isBorrowing = !node.partition().isEmpty() && container.getNodeLabelExpression().isEmpty();
    boolean isMaster = container.isAMContainer();
    boolean isStopping = container.completed();
    Known last = before.get(container);
    boolean isSame = last != null
        && last.resource() == resource
        && last.line().reserved() == isReserved
        && last.line().master() == isMaster
        && last.line().stopping() == isStopping
        && (last.line().partition() != null) == isBorrowing;
    Known now = isSame ? last : new Known(resource, new Lines.Container(
        container.getContainerId().toString(),
        container.getApplicationAttemptId().getApplicationId().toString(),
        node.id(),
        sizes.of(resource),
        container.getCreationTime(),
        container.getAllocatedPriority().getPriority(),
        isBorrowing ? "" : null,
        isMaster,
        isReserved,
        isStopping));
    known.put(container, now);
    view.rmContainers().put(now.line().id(), container);
    view.containers().put(now.line().id(), now.line());
  }
}
