import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.util.*;
import org.apache.hadoop.net.NodeBase;
import org.apache.hadoop.yarn.api.records.*;
import org.apache.hadoop.yarn.server.resourcemanager.RMContext;
import org.apache.hadoop.yarn.server.resourcemanager.rmnode.RMNode;
import org.apache.hadoop.yarn.server.resourcemanager.rmnode.RMNodeImpl;

/** Reads the parts of a state file that are the same under both schedulers. */
final class StateFile {
  /** Application ids carry this, and their hash order follows from it. */
  private static final long CLUSTER_STAMP = 1_700_000_000_000L;
  private static final int NODE_PORT = 8041;
  private static final int NODE_HTTP_PORT = 8042;

  private StateFile() {}

  static NodeId nodeId(String host) {
    return NodeId.newInstance(host, NODE_PORT);
  }

  /** Adds a running node to the context, but not to its scheduler. Its id is its host name. */
  static RMNode addNode(RMContext context, JsonNode spec) {
    String host = spec.required("id").asText();
    RMNode node = new RMNodeImpl(nodeId(host), context, host, NODE_PORT, NODE_HTTP_PORT,
        new NodeBase(host, rack(spec.path("rack"))), Amounts.resource(spec.required("capacity")), "3.5.0");
    Internals.setState(node, NodeState.RUNNING);
    require(context.getRMNodes().put(node.getNodeID(), node) == null, "two nodes " + host);
    return node;
  }

  /** Gives a node the label of its partition, if it has one, and returns the partition. */
  static String label(RMContext context, NodeId id, JsonNode spec, JsonNode state) throws IOException {
    String partition = spec.path("partition").asText();
    if (!partition.isEmpty()) {
      boolean shared = list(state.path("shared_partitions")).stream().anyMatch(name -> name.asText().equals(partition));
      context.getNodeLabelManager().addToCluserNodeLabels(List.of(NodeLabel.newInstance(partition, !shared)));
      context.getNodeLabelManager().addLabelsToNode(Map.of(id, Set.of(partition)));
    }
    return partition;
  }

  static ApplicationAttemptId attemptId(int number) {
    return ApplicationAttemptId.newInstance(ApplicationId.newInstance(CLUSTER_STAMP, number), 1);
  }

  static String user(JsonNode app) {
    String user = app.path("user").asText();
    return user.isEmpty() ? "nobody" : user;
  }

  static String rack(JsonNode name) {
    String rack = name.asText();
    return rack.isEmpty() ? "/default-rack" : rack.startsWith("/") ? rack : "/" + rack;
  }

  static List<JsonNode> list(JsonNode array) {
    List<JsonNode> items = new ArrayList<>();
    array.forEach(items::add);
    return items;
  }

  /** The items of an array, by the time in one of their fields. */
  static List<JsonNode> sorted(JsonNode array, String time) {
    return list(array).stream().sorted(Comparator.comparingDouble(item -> item.path(time).asDouble())).toList();
  }

  static <T> T find(Map<String, T> known, JsonNode id) {
    require(known.containsKey(id.asText()), "unknown id " + id);
    return known.get(id.asText());
  }

  static void require(boolean condition, String complaint) {
    if (!condition) throw new IllegalArgumentException(complaint);
  }
}
