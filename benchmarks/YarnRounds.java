import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import giveway.yarn.GivewayPolicy;
import java.io.File;
import java.lang.management.ManagementFactory;
import java.security.PrivilegedExceptionAction;
import java.util.*;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.api.protocolrecords.*;
import org.apache.hadoop.yarn.api.records.*;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.api.protocolrecords.*;
import org.apache.hadoop.yarn.server.resourcemanager.*;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttemptState;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.event.RMAppAttemptRegistrationEvent;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.*;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.*;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.NodeUpdateSchedulerEvent;

/**
 * YarnRounds STATE ROUNDS CHURN: loads a state file into a real ResourceManager, and prints a line of JSON for each
 * round of the jar. The nodes and masters are only registered, and containers are loaded as after a restart.
 */
public final class YarnRounds {
  private static final ObjectMapper JSON = new ObjectMapper();

  private final ResourceManager manager = new ResourceManager() {
    @Override
    protected void startWepApp() {}
  };
  private final Map<String, ApplicationAttemptId> attempts = new HashMap<>();
  private final Random chance = new Random(1);
  private AbstractYarnScheduler<?, ?> scheduler;
  private long lastContainer = 1_000_000_000; // beyond the numbers that the scheduler gives out

  public static void main(String[] args) {
    try {
      YarnRounds rounds = new YarnRounds();
      rounds.load(JSON.readTree(new File(args[0])));
      rounds.run(Integer.parseInt(args[1]), Integer.parseInt(args[2]));
    } catch (Throwable fault) {
      fault.printStackTrace();
      Runtime.getRuntime().halt(1);
    }
    Runtime.getRuntime().halt(0);
  }

  private void load(JsonNode state) throws Exception {
    manager.init(new YarnConfiguration());
    manager.start();
    scheduler = (AbstractYarnScheduler<?, ?>) manager.getResourceScheduler();
    for (JsonNode node : state.get("nodes")) {
      manager.getResourceTrackerService().registerNodeManager(RegisterNodeManagerRequest.newInstance(
          NodeId.newInstance(node.get("id").asText(), 1), 2, resource(node.get("capacity")), "3.5.0", null, null));
    }
    while (scheduler.getNumClusterNodes() < state.get("nodes").size()) {
      Thread.sleep(50);
    }
    for (JsonNode app : state.get("apps")) {
      attempts.put(app.get("id").asText(), submit(app));
    }
    for (JsonNode app : state.get("apps")) {
      ask(attempts.get(app.get("id").asText()), app.path("requests"));
    }
    ((RMContextImpl) manager.getRMContext()).getActiveServiceContext().setWorkPreservingRecoveryEnabled(true);
    long zero = System.currentTimeMillis() - 1000 * state.get("now").asLong();
    Map<NodeId, List<NMContainerStatus>> byNode = new HashMap<>();
    for (JsonNode each : state.get("containers")) {
      long started = zero + (long) (1000 * each.path("started").asDouble());
      byNode.computeIfAbsent(NodeId.newInstance(each.get("node").asText(), 1), node -> new ArrayList<>())
          .add(running(attempts.get(each.get("app").asText()), resource(each.get("size")), started));
    }
    byNode.forEach((node, all) -> scheduler.recoverContainersOnNode(all, scheduler.getSchedulerNode(node).getRMNode()));
  }

  private ApplicationAttemptId submit(JsonNode app) throws Exception {
    ClientRMService service = manager.getClientRMService();
    ApplicationId id = service.getNewApplication(GetNewApplicationRequest.newInstance()).getApplicationId();
    var submission = ApplicationSubmissionContext.newInstance(
        id, "app", app.get("queue").asText(), Priority.newInstance(0),
        ContainerLaunchContext.newInstance(null, null, null, null, null, null),
        true, true, 1, Resource.newInstance(1024, 1));
    var request = SubmitApplicationRequest.newInstance(submission);
    UserGroupInformation.createRemoteUser(app.path("user").asText("user")).doAs(
        (PrivilegedExceptionAction<?>) () -> service.submitApplication(request));
    return ApplicationAttemptId.newInstance(id, 1);
  }

  private void ask(ApplicationAttemptId attempt, JsonNode requests) throws InterruptedException {
    var app = manager.getRMContext().getRMApps().get(attempt.getApplicationId());
    while (app.getCurrentAppAttempt() == null
        || app.getCurrentAppAttempt().getAppAttemptState() != RMAppAttemptState.LAUNCHED) {
      Thread.sleep(10);
    }
    var registered = new RMAppAttemptRegistrationEvent(attempt, "", 0, "");
    manager.getRMContext().getDispatcher().getEventHandler().handle(registered);
    List<ResourceRequest> asks = new ArrayList<>();
    for (JsonNode each : requests) {
      asks.add(ResourceRequest.newInstance(
          Priority.newInstance(asks.size()), "*", resource(each.get("size")), each.path("count").asInt(1), true, ""));
    }
    scheduler.allocate(attempt, asks, null, List.of(), null, null, new ContainerUpdates());
  }

  private NMContainerStatus running(ApplicationAttemptId attempt, Resource size, long started) {
    return NMContainerStatus.newInstance(
        ContainerId.newContainerId(attempt, ++lastContainer), 0, ContainerState.RUNNING, size, "", 0,
        Priority.newInstance(0), started);
  }

  private void run(int rounds, int churn) throws Exception {
    GivewayPolicy policy = new GivewayPolicy();
    policy.init(manager.getConfig(), manager.getRMContext(), scheduler);
    for (int round = 0; round < rounds; round++) {
      long java = javaNanos();
      long python = pythonNanos();
      long began = System.nanoTime();
      policy.editSchedule();
      Map<String, Number> line = new HashMap<>();
      line.put("wall", (System.nanoTime() - began) / 1e9);
      line.put("java", (javaNanos() - java) / 1e9);
      line.put("python", (pythonNanos() - python) / 1e9);
      line.put("kills", handOutFreedRoom());
      line.put("containers", scheduler.getRootQueueMetrics().getAllocatedContainers());
      System.out.println(JSON.writeValueAsString(line));
      replaceContainers(churn);
      Thread.sleep(policy.getMonitoringInterval());
    }
  }

  /** Lets the victims exit and their nodes report. Returns how many victims there were. */
  private int handOutFreedRoom() {
    int kills = 0;
    for (SchedulerNode node : scheduler.getNodeTracker().getAllNodes()) {
      List<RMContainer> killed =
          node.getCopiedListOfRunningContainers().stream().filter(RMContainer::completed).toList();
      killed.forEach(container -> node.releaseContainer(container.getContainerId(), true));
      killed.forEach(container -> scheduler.handle(new NodeUpdateSchedulerEvent(node.getRMNode())));
      kills += killed.size();
    }
    return kills;
  }

  /** Ends some containers, and gives each one's app a new one in its place. */
  private void replaceContainers(int count) {
    List<? extends SchedulerNode> nodes = scheduler.getNodeTracker().getAllNodes();
    for (int i = 0; i < count; i++) {
      SchedulerNode node = nodes.get(chance.nextInt(nodes.size()));
      List<RMContainer> running = node.getCopiedListOfRunningContainers();
      RMContainer old = running.get(chance.nextInt(running.size()));
      var status = ContainerStatus.newInstance(old.getContainerId(), ContainerState.COMPLETE, "", 0);
      scheduler.completedContainer(old, status, RMContainerEventType.RELEASED);
      node.releaseContainer(old.getContainerId(), true);
      var next = running(old.getApplicationAttemptId(), old.getAllocatedResource(), System.currentTimeMillis());
      scheduler.recoverContainersOnNode(List.of(next), node.getRMNode());
    }
  }

  /** Returns the CPU time of this thread and of the jar's own. */
  private static long javaNanos() {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> thread == Thread.currentThread() || thread.getName().startsWith("giveway"))
        .mapToLong(thread -> ManagementFactory.getThreadMXBean().getThreadCpuTime(thread.getId()))
        .sum();
  }

  private static long pythonNanos() {
    return ProcessHandle.current().children()
        .mapToLong(child -> child.info().totalCpuDuration().orElseThrow().toNanos())
        .sum();
  }

  private static Resource resource(JsonNode size) {
    return Resource.newInstance(size.get("memory").asLong(), size.get("vcores").asInt());
  }
}
