import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.security.PrivilegedExceptionAction;
import java.util.*;
import java.util.concurrent.*;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.api.records.*;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMApp;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttemptState;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.*;

/** LiveCluster FOLDER NODES: runs a cluster until stdin closes, and answers each line of JSON with one. */
public final class LiveCluster {
  private static final ObjectMapper JSON = new ObjectMapper();

  private final YarnConfiguration conf = new YarnConfiguration();
  private final Daemons daemons;
  private final YarnClient client = YarnClient.createYarnClient();
  private final ScheduledExecutorService clock = Executors.newScheduledThreadPool(4);
  private final Map<ApplicationId, Master> masters = new HashMap<>();
  private final Map<ApplicationId, Future<?>> heartbeats = new HashMap<>();

  private LiveCluster(Path folder, int nodes) throws Exception {
    daemons = new Daemons(folder, nodes);
    client.init(conf);
    client.start();
  }

  public static void main(String[] args) {
    try {
      LiveCluster cluster = new LiveCluster(Path.of(args[0]), Integer.parseInt(args[1]));
      var commands = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
      for (String line; (line = commands.readLine()) != null; ) {
        System.out.println(JSON.writeValueAsString(cluster.answer(JSON.readTree(line))));
      }
      cluster.daemons.stop();
    } catch (Throwable fault) {
      fault.printStackTrace();
    }
    ProcessHandle.current().descendants().toList().forEach(ProcessHandle::destroyForcibly);
    Runtime.getRuntime().halt(0);
  }

  private Object answer(JsonNode command) throws Exception {
    ApplicationId app = command.has("app") ? ApplicationId.fromString(command.get("app").asText()) : null;
    switch (command.get("do").asText()) {
      case "submit" -> {
        return submit(command).toString();
      }
      case "app" -> {
        return status(app);
      }
      case "nodes" -> {
        return freeMegabytes();
      }
      case "want" -> masters.get(app).want(command.get("count").asInt());
      case "release" -> masters.get(app).release(ContainerId.fromString(command.get("container").asText()));
      case "blacklist" -> masters.get(app).blacklist(command.get("node").asText(), command.get("on").asBoolean());
      case "end" -> end(app);
      case "label" -> label(NodeId.fromString(command.get("node").asText()), command.get("label").asText());
      case "refresh" -> daemons.context().getRMAdminService().refreshQueues();
      case "failover" -> daemons.failOver();
      default -> throw new IllegalArgumentException(command.toString());
    }
    return true;
  }

  /** An app with a `master` command is managed. For any other, a master runs in this process. */
  private ApplicationId submit(JsonNode command) throws Exception {
    boolean isManaged = command.has("master");
    ApplicationSubmissionContext submission = client.createApplication().getApplicationSubmissionContext();
    submission.setQueue(command.get("queue").asText());
    submission.setApplicationName(command.path("name").asText("app"));
    submission.setUnmanagedAM(!isManaged);
    submission.setResource(Resource.newInstance(1024, 1));
    submission.setAMContainerSpec(ContainerLaunchContext.newInstance(
        Map.of(),
        Map.of("CLASSPATH", System.getProperty("java.class.path")),
        List.of(command.path("master").asText()),
        null,
        null,
        null));
    ApplicationId app = client.submitApplication(submission);
    if (!isManaged) {
      startMaster(app, command);
    }
    return app;
  }

  private void startMaster(ApplicationId app, JsonNode command) throws Exception {
    RMApp record = daemons.context().getRMApps().get(app);
    while (record.getCurrentAppAttempt() == null
        || record.getCurrentAppAttempt().getAppAttemptState() != RMAppAttemptState.LAUNCHED) {
      Thread.sleep(20);
    }
    Resource size = Resource.newInstance(command.get("megabytes").asInt(), 1);
    if (command.has("gpus")) {
      size.setResourceValue(ResourceInformation.GPU_URI, command.get("gpus").asInt());
    }
    UserGroupInformation user = UserGroupInformation.createRemoteUser(app.toString());
    user.addToken(client.getAMRMToken(app));
    Master master = user.doAs((PrivilegedExceptionAction<Master>) () -> new Master(
        conf, size, command.get("count").asInt(), command.path("launch").asBoolean(),
        command.path("only_on").textValue()));
    masters.put(app, master);
    heartbeats.put(
        app, clock.scheduleWithFixedDelay(() -> beat(user, master), 0, Master.BEAT_MS, TimeUnit.MILLISECONDS));
  }

  private static void beat(UserGroupInformation user, Master master) {
    try {
      user.doAs((PrivilegedExceptionAction<Void>) () -> {
        master.beat();
        return null;
      });
    } catch (Exception fault) {
      System.err.println(user + ": " + fault);
    }
  }

  private void end(ApplicationId app) throws Exception {
    if (heartbeats.containsKey(app)) {
      heartbeats.remove(app).cancel(false);
    }
    client.killApplication(app);
  }

  private void label(NodeId node, String label) throws Exception {
    var labels = daemons.context().getNodeLabelManager();
    if (!label.isEmpty()) {
      labels.addToCluserNodeLabels(List.of(NodeLabel.newInstance(label, false)));
    }
    labels.replaceLabelsOnNode(Map.of(node, label.isEmpty() ? Set.of() : Set.of(label)));
  }

  private AbstractYarnScheduler<?, ?> scheduler() {
    return (AbstractYarnScheduler<?, ?>) daemons.context().getScheduler();
  }

  private Map<String, Long> freeMegabytes() {
    Map<String, Long> free = new TreeMap<>();
    for (SchedulerNode node : scheduler().getNodeTracker().getAllNodes()) {
      free.put(node.getNodeName(), node.getUnallocatedResource().getMemorySize());
    }
    return free;
  }

  /** Returns what the ResourceManager has of an app, and what its master has heard. */
  private Map<String, Object> status(ApplicationId app) {
    RMApp record = daemons.context().getRMApps().get(app);
    Map<String, Object> status = masters.containsKey(app) ? masters.get(app).status() : new HashMap<>();
    status.put("state", record.getState());
    status.put("outcome", record.getFinalApplicationStatus() + " " + record.getDiagnostics());
    status.put("attempts", record.getAppAttempts().size());
    status.put("kills", record.getRMAppMetrics().getNumNonAMContainersPreempted());

    SchedulerApplication<?> scheduled = scheduler().getSchedulerApplications().get(app);
    SchedulerApplicationAttempt attempt = scheduled == null ? null : scheduled.getCurrentAppAttempt();
    status.put("containers", nodesOf(attempt == null ? List.of() : attempt.getLiveContainers()));
    status.put("reserved", nodesOf(attempt == null ? List.of() : attempt.getReservedContainers()));
    status.put("blacklist", freeMegabytes().keySet().stream()
        .filter(node -> attempt != null && attempt.isPlaceBlacklisted(node))
        .toList());
    return status;
  }

  private static Map<String, String> nodesOf(Collection<RMContainer> containers) {
    Map<String, String> nodes = new TreeMap<>();
    containers.forEach(each -> nodes.put(each.getContainerId().toString(), each.getNodeId().toString()));
    return nodes;
  }
}
