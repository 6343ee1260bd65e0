import com.fasterxml.jackson.databind.JsonNode;
import java.util.*;
import org.apache.hadoop.yarn.server.resourcemanager.RMContext;
import org.apache.hadoop.yarn.server.resourcemanager.ahs.RMApplicationHistoryWriter;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainerState;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.NodeUpdateSchedulerEvent;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FSAppAttempt;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FSSchedulerNode;
import org.apache.hadoop.yarn.server.scheduler.SchedulerRequestKey;

/** What Hadoop starts or reserves when nodes report. */
final class FairPlacement {
  private FairPlacement() {}

  /** Sends a heartbeat from each of some nodes, and returns a list of placements for each. */
  static List<Object> onHeartbeats(FairCluster cluster, RMContext context, JsonNode nodeIds) {
    List<RMContainer> created = new ArrayList<>();
    context.setRMApplicationHistoryWriter(new RMApplicationHistoryWriter() {
      @Override public void containerStarted(RMContainer container) { created.add(container); }
    });
    List<Object> placed = new ArrayList<>();
    for (JsonNode id : nodeIds) {
      FSSchedulerNode node = StateFile.find(cluster.nodes, id);
      created.clear();
      cluster.scheduler.handle(new NodeUpdateSchedulerEvent(node.getRMNode()));
      placed.add(created.stream().map(container -> placement(cluster, node, container)).toList());
    }
    return placed;
  }

  private static Object placement(FairCluster cluster, FSSchedulerNode node, RMContainer container) {
    boolean reserved = container.getState() == RMContainerState.RESERVED;
    Map<String, Long> size = Amounts.of(container.getAllocatedResource());
    size.values().removeIf(amount -> amount == 0);
    return Answers.object("app", cluster.names.get(container.getApplicationAttemptId()), "size", size,
        "locality", reserved ? localityOfReservation(cluster, node, container) : locality(container),
        "reserved", reserved);
  }

  /** A container counts against "anywhere", and perhaps also against its rack and then its host. */
  private static String locality(RMContainer container) {
    return List.of("any", "rack", "node").get(container.getContainerRequest().getResourceRequests().size() - 1);
  }

  private static String localityOfReservation(FairCluster cluster, FSSchedulerNode node, RMContainer container) {
    FSAppAttempt app = cluster.scheduler.getSchedulerApp(container.getApplicationAttemptId());
    SchedulerRequestKey key = container.getReservedSchedulerKey();
    if (app.getOutstandingAsksCount(key, node.getNodeName()) > 0) return "node";
    return app.getOutstandingAsksCount(key, node.getRackName()) > 0 ? "rack" : "any";
  }
}
