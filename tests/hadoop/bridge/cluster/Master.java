import java.nio.file.Files;
import java.nio.file.Path;
import java.util.*;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.api.ApplicationMasterProtocol;
import org.apache.hadoop.yarn.api.protocolrecords.*;
import org.apache.hadoop.yarn.api.records.*;
import org.apache.hadoop.yarn.client.ClientRMProxy;
import org.apache.hadoop.yarn.client.api.NMClient;
import org.apache.hadoop.yarn.client.api.NMTokenCache;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.exceptions.ApplicationMasterNotRegisteredException;

/** An application master that keeps asking until it has the workers that it wants. */
public final class Master {
  static final int BEAT_MS = 100;
  /** It outlives a kill until the NodeManager follows TERM with KILL. */
  private static final String WORKER = "trap '' TERM; sleep 300";

  private final ApplicationMasterProtocol scheduler;
  private final NMTokenCache tokens = new NMTokenCache();
  private final NMClient launcher;
  private final Resource size;
  private final String onlyOn;

  private final Set<ContainerId> workers = new HashSet<>();
  private final List<ContainerId> releases = new ArrayList<>();
  private final List<String> blacklisting = new ArrayList<>();
  private final List<String> unblacklisting = new ArrayList<>();
  private int wanted;
  private int asked = -1;
  private int response;

  private final Map<String, Set<String>> warned = new HashMap<>();
  private final List<Integer> exits = new ArrayList<>();
  private long beats;
  private long warnings;
  private Long firstWarning;
  private Long firstLoss;

  /** With `launches` its workers are processes. With `onlyOn` they must be on that node. */
  Master(Configuration conf, Resource size, int wanted, boolean launches, String onlyOn) throws Exception {
    this.size = size;
    this.wanted = wanted;
    this.onlyOn = onlyOn;
    scheduler = ClientRMProxy.createRMProxy(conf, ApplicationMasterProtocol.class);
    launcher = launches ? NMClient.createNMClient() : null;
    if (launches) {
      launcher.setNMTokenCache(tokens);
      launcher.init(conf);
      launcher.start();
    }
    register();
  }

  /** Runs as a managed master: MEGABYTES WORKERS FILE. It ends once the file exists, and reports its losses. */
  public static void main(String[] args) throws Exception {
    Resource size = Resource.newInstance(Integer.parseInt(args[0]), 1);
    Master master = new Master(new YarnConfiguration(), size, Integer.parseInt(args[1]), true, null);
    for (; !Files.exists(Path.of(args[2])); Thread.sleep(BEAT_MS)) {
      master.beat();
    }
    var end = FinishApplicationMasterRequest.newInstance(FinalApplicationStatus.SUCCEEDED, "exits " + master.exits, "");
    while (!master.scheduler.finishApplicationMaster(end).getIsUnregistered()) {
      Thread.sleep(BEAT_MS);
    }
    System.exit(0);
  }

  synchronized void want(int count) {
    wanted = count;
  }

  synchronized void release(ContainerId worker) {
    workers.remove(worker);
    releases.add(worker);
    wanted--;
  }

  synchronized void blacklist(String node, boolean isOn) {
    (isOn ? blacklisting : unblacklisting).add(node);
  }

  synchronized Map<String, Object> status() {
    Map<String, Object> status = new HashMap<>();
    Map<String, List<String>> contracts = new HashMap<>();
    warned.forEach((kind, ids) -> contracts.put(kind, List.copyOf(ids)));
    status.put("warned", contracts);
    status.put("warnings", warnings);
    status.put("exits", List.copyOf(exits));
    status.put("beats", beats);
    status.put("first_warning", firstWarning);
    status.put("first_loss", firstLoss);
    return status;
  }

  synchronized void beat() throws Exception {
    AllocateResponse reply;
    try {
      var blacklist = ResourceBlacklistRequest.newInstance(List.copyOf(blacklisting), List.copyOf(unblacklisting));
      reply = scheduler.allocate(AllocateRequest.newInstance(response, 0, asks(), List.copyOf(releases), blacklist));
    } catch (ApplicationMasterNotRegisteredException afterFailover) {
      register();
      return;
    }
    beats++;
    response = reply.getResponseId();
    List.of(releases, blacklisting, unblacklisting).forEach(List::clear);
    reply.getNMTokens().forEach(token -> tokens.setToken(token.getNodeId().toString(), token.getToken()));
    noteWarnings(reply.getPreemptionMessage());
    for (ContainerStatus ended : reply.getCompletedContainersStatuses()) {
      if (workers.remove(ended.getContainerId())) {
        exits.add(ended.getExitStatus());
        firstLoss = firstLoss == null ? System.currentTimeMillis() : firstLoss;
      }
    }
    for (Container container : reply.getAllocatedContainers()) {
      take(container);
    }
  }

  private void register() throws Exception {
    scheduler.registerApplicationMaster(RegisterApplicationMasterRequest.newInstance("", 0, ""));
    response = 0;
    asked = -1;
  }

  private List<ResourceRequest> asks() {
    int lacking = Math.max(0, wanted - workers.size());
    if (lacking == asked) {
      return List.of();
    }
    asked = lacking;
    Priority priority = Priority.newInstance(1);
    if (onlyOn == null) {
      return List.of(ResourceRequest.newInstance(priority, ResourceRequest.ANY, size, lacking));
    }
    return List.of(
        ResourceRequest.newInstance(priority, onlyOn, size, lacking),
        ResourceRequest.newInstance(priority, "/default-rack", size, lacking, false),
        ResourceRequest.newInstance(priority, ResourceRequest.ANY, size, lacking, false));
  }

  private void take(Container container) throws Exception {
    asked = -1;
    if (workers.size() >= wanted) {
      releases.add(container.getId());
      return;
    }
    workers.add(container.getId());
    if (launcher != null) {
      launcher.startContainer(
          container, ContainerLaunchContext.newInstance(Map.of(), Map.of(), List.of(WORKER), null, null, null));
    }
  }

  private void noteWarnings(PreemptionMessage message) {
    if (message != null && message.getContract() != null) {
      noteContract("negotiable", message.getContract().getContainers());
    }
    if (message != null && message.getStrictContract() != null) {
      noteContract("strict", message.getStrictContract().getContainers());
    }
  }

  private void noteContract(String kind, Set<PreemptionContainer> containers) {
    for (PreemptionContainer container : containers) {
      warned.computeIfAbsent(kind, key -> new TreeSet<>()).add(container.getId().toString());
      warnings++;
      firstWarning = firstWarning == null ? System.currentTimeMillis() : firstWarning;
    }
  }
}
