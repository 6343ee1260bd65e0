package giveway.yarn;

import java.util.List;
import java.util.Map;
import java.util.Set;

/** The lines of JSON between the jar and its child. giveway_yarn/_live/lines.py explains the fields. */
final class Lines {
  static final int VERSION = 1;

  private Lines() {}

  record Node(String id, Map<String, Long> capacity, String rack, String partition, boolean schedulable) {}

  record Request(
      String id,
      Map<String, Long> size,
      int count,
      int priority,
      String partition,
      boolean master,
      Set<String> nodes,
      String constraint) {}

  record App(
      String id,
      String queue,
      String user,
      String name,
      Set<String> tags,
      int priority,
      long submitted,
      List<Request> requests,
      Set<String> blacklist) {}

  record Container(
      String id,
      String app,
      String node,
      Map<String, Long> size,
      long started,
      int priority,
      String partition,
      boolean master,
      boolean reserved,
      boolean stopping) {}

  record Conf(String scheduler, Map<String, String> properties, byte[] allocations) {}

  record Question(
      int version,
      long round,
      long now,
      int maxKills,
      Conf conf,
      String record,
      List<String> killed,
      Set<String> sharedPartitions,
      List<Node> nodes,
      List<App> apps,
      List<Container> containers,
      List<String> goneNodes,
      List<String> goneApps,
      List<String> goneContainers) {}

  record Answer(
      int version,
      long round,
      String record,
      List<String> warn,
      List<String> kill,
      Map<String, List<String>> holds) {}
}
