import com.fasterxml.jackson.databind.JsonNode;
import java.util.*;
import org.apache.hadoop.yarn.api.records.*;
import org.apache.hadoop.yarn.server.api.protocolrecords.NMContainerStatus;
import org.apache.hadoop.yarn.server.resourcemanager.*;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.*;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.*;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainerImpl;
import org.apache.hadoop.yarn.server.resourcemanager.rmnode.*;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.*;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.*;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.common.*;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.common.fica.*;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.*;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.policy.IteratorSelector;
import org.apache.hadoop.yarn.server.scheduler.SchedulerRequestKey;

/** One app of a state file, with the steps that put it into the scheduler. */
final class CapacityApp {
  /** In the order in which they started. */
  final List<JsonNode> containers = new ArrayList<>();
  private final CapacityCluster cluster;
  private final RMContext context;
  private final CapacityScheduler scheduler;
  private final JsonNode spec;
  private final ApplicationAttemptId id;
  private final String user;
  private final ResourceRequest master = ResourceRequest.newInstance(
      Priority.newInstance(0), ResourceRequest.ANY, Resource.newInstance(0, 0), 1, true, "");
  private final Map<JsonNode, Integer> requestIds = new IdentityHashMap<>();
  private RMAppAttemptImpl attempt;
  private FiCaSchedulerApp app;

  CapacityApp(CapacityCluster cluster, JsonNode spec, int number) {
    this.cluster = cluster;
    this.spec = spec;
    context = cluster.context;
    scheduler = cluster.scheduler;
    id = StateFile.attemptId(number);
    user = StateFile.user(spec);
    int requestId = 0;
    for (JsonNode request : spec.path("requests")) {
      requestId += cluster.idStep();
      requestIds.put(request, requestId);
    }
  }

  int priority() {
    return spec.path("priority").asInt();
  }

  void submit() {
    String queue = spec.required("queue").asText();
    String name = spec.get("id").asText();
    StateFile.require(scheduler.getQueue(queue) instanceof AbstractLeafQueue, "no leaf queue " + queue);
    boolean started = containers.stream().anyMatch(each -> !each.path("reserved").asBoolean());
    if (containers.isEmpty()) sizeMaster();
    Priority priority = Priority.newInstance(priority());
    var launch = ContainerLaunchContext.newInstance(null, null, null, null, null, null);
    var submission = ApplicationSubmissionContext.newInstance(
        id.getApplicationId(), name, queue, priority, launch, false, true, 1, master.getCapability());
    var conf = context.getYarnConfiguration();
    long submitted = cluster.millis(spec.path("submitted"));
    RMAppImpl rmApp = new RMAppImpl(id.getApplicationId(), context, conf, name, user, queue, submission,
        scheduler, context.getApplicationMasterService(), submitted, "YARN", Set.of(), List.of(master),
        null, submitted);
    attempt = new RMAppAttemptImpl(id, context, scheduler, context.getApplicationMasterService(),
        submission, conf, List.of(master), rmApp);
    Internals.set(rmApp, "currentAttempt", attempt);
    Internals.set(rmApp, "attempts", new LinkedHashMap<>(Map.of(id, attempt)));
    Internals.setState(rmApp, started ? RMAppState.RUNNING : RMAppState.ACCEPTED);
    Internals.setState(attempt, started ? RMAppAttemptState.RUNNING : RMAppAttemptState.SCHEDULED);
    context.getRMApps().put(id.getApplicationId(), rmApp);
    scheduler.handle(new AppAddedSchedulerEvent(user, submission, true, priority));
    scheduler.handle(new AppAttemptAddedSchedulerEvent(id, false, true));
    app = scheduler.getApplicationAttempt(id);
  }

  private void sizeMaster() {
    List<JsonNode> all = new ArrayList<>(containers);
    spec.path("requests").forEach(all::add);
    all.stream().filter(each -> each.path("master").asBoolean()).findFirst().ifPresent(each -> {
      master.setCapability(Amounts.resource(each.required("size")));
      master.setNodeLabelExpression(cluster.askedPartition(each));
    });
  }

  /** Charges the master of an app that was let in without one, and restores its containers. */
  void restore() {
    sizeMaster();
    String partition = master.getNodeLabelExpression();
    AbstractLeafQueue queue = app.getCSLeafQueue();
    app.setAppAMNodePartitionName(partition);
    app.setAMResource(partition, master.getCapability());
    queue.getQueueResourceUsage().incAMUsed(partition, master.getCapability());
    queue.getUser(user).getResourceUsage().incAMUsed(partition, master.getCapability());

    long number = 0;
    for (JsonNode each : containers) {
      RMNode node = StateFile.find(cluster.nodes, each.path("node"));
      number += cluster.idStep();
      Container container = Container.newInstance(ContainerId.newContainerId(id, number),
          node.getNodeID(), node.getHttpAddress(), Amounts.resource(each.required("size")), priorityOf(each), null);
      cluster.containerNames.put(container.getId(), each.required("id").asText());
      if (each.path("reserved").asBoolean()) {
        reserve(each, container);
        continue;
      }
      if (each.path("master").asBoolean()) attempt.setMasterContainer(container);
      scheduler.recoverContainersOnNode(List.of(NMContainerStatus.newInstance(container.getId(), 0,
          ContainerState.RUNNING, container.getResource(), "", 0, container.getPriority(),
          cluster.millis(each.path("started")), cluster.askedPartition(each), ExecutionType.GUARANTEED, 0)), node);
    }
  }

  private void reserve(JsonNode each, Container container) {
    for (JsonNode request : spec.path("requests")) {
      if (each.get("size").equals(request.get("size")) && priorityOf(each).equals(priorityOf(request))) {
        container.setAllocationRequestId(requestIds.get(request));
      }
    }
    FiCaSchedulerNode node = scheduler.getNode(container.getNodeId());
    StateFile.require(node.getReservedContainer() == null, "two reservations on " + node.getNodeName());
    var reserved = new RMContainerImpl(container, SchedulerRequestKey.extractFrom(container), id,
        node.getNodeID(), user, context, cluster.millis(each.path("started")), cluster.askedPartition(each));
    var proposal = new ContainerAllocationProposal<>(
        new SchedulerContainer<>(app, node, reserved, node.getPartition(), false), null, null,
        NodeType.OFF_SWITCH, NodeType.OFF_SWITCH, SchedulingMode.RESPECT_PARTITION_EXCLUSIVITY,
        container.getResource());
    app.apply(scheduler.getClusterResource(), new ResourceCommitRequest<>(null, List.of(proposal), null), false);
  }

  /** Sends each request once for every host, for every rack and for "anywhere". */
  void ask() {
    List<ResourceRequest> asks = new ArrayList<>();
    for (JsonNode request : spec.path("requests")) {
      Map<String, Boolean> places = new LinkedHashMap<>();
      boolean relaxed = !request.path("strict").asBoolean();
      places.put(ResourceRequest.ANY, relaxed);
      for (JsonNode host : request.path("nodes")) {
        places.put(host.asText(), true);
        RMNode node = cluster.nodes.get(host.asText());
        if (node != null) places.put(node.getRackName(), relaxed);
      }
      request.path("racks").forEach(name -> places.put(StateFile.rack(name), true));
      for (var place : places.entrySet()) {
        asks.add(ResourceRequest.newBuilder()
            .allocationRequestId(requestIds.get(request)).priority(priorityOf(request))
            .resourceName(place.getKey()).relaxLocality(place.getValue())
            .capability(Amounts.resource(request.required("size"))).numContainers(request.path("count").asInt(1))
            .nodeLabelExpression(request.path("partition").asText()).build());
      }
    }
    app.updateResourceRequests(asks);
  }

  /** Gives the app its start time, and refreshes the usage that the fair ordering caches. */
  void reorder() {
    var order = app.getCSLeafQueue().getOrderingPolicy();
    if (!order.removeSchedulableEntity(app)) return;
    Internals.set(app, "startTime", cluster.millis(spec.path("submitted")));
    order.addSchedulableEntity(app);
    order.containerAllocated(app, null);
    order.getAssignmentIterator(IteratorSelector.EMPTY_ITERATOR_SELECTOR);
  }

  /** YARN serves low numbers first. */
  private static Priority priorityOf(JsonNode containerOrRequest) {
    return Priority.newInstance(-containerOrRequest.path("priority").asInt());
  }
}
