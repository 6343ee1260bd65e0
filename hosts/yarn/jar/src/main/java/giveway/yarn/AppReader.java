package giveway.yarn;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.api.records.SchedulingRequest;
import org.apache.hadoop.yarn.server.resourcemanager.RMContext;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMApp;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerApplication;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerApplicationAttempt;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerNode;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CSQueue;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.common.PendingAsk;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.placement.AppPlacementAllocator;
import org.apache.hadoop.yarn.server.scheduler.SchedulerRequestKey;

/** Reads the apps of one round, and turns the hosts and racks that they name into nodes. */
final class AppReader {
  private final RMContext context;
  private final Sizes sizes;
  private final Holds holds;
  private final Map<String, List<String>> nodesByPlace = new HashMap<>();

  AppReader(RMContext context, Sizes sizes, Holds holds, Map<String, SchedulerNode> nodes) {
    this.context = context;
    this.sizes = sizes;
    this.holds = holds;
    nodes.forEach((id, node) -> {
      nodesByPlace.computeIfAbsent(node.getNodeName(), place -> new ArrayList<>()).add(id);
      nodesByPlace.computeIfAbsent(node.getRackName(), place -> new ArrayList<>()).add(id);
    });
  }

  Lines.App read(ApplicationId id, SchedulerApplication<?> app) {
    RMApp submission = context.getRMApps().get(id);
    SchedulerApplicationAttempt attempt = app.getCurrentAppAttempt();
    boolean hasPartitions = app.getQueue() instanceof CSQueue;
    List<Lines.Request> requests =
        attempt == null || attempt.isStopped() ? List.of() : requests(attempt, hasPartitions);
    return new Lines.App(
        id.toString(),
        app.getQueue() instanceof CSQueue queue ? queue.getQueuePath() : app.getQueue().getQueueName(),
        app.getUser(),
        submission == null ? null : submission.getName(),
        submission == null ? null : submission.getApplicationTags(),
        app.getPriority() == null ? 0 : app.getPriority().getPriority(),
        submission == null ? 0 : submission.getStartTime(),
        requests,
        requests.isEmpty() ? null : nodesOf(holds.blacklistedByMaster(attempt)));
  }

  private List<Lines.Request> requests(SchedulerApplicationAttempt attempt, boolean hasPartitions) {
    List<Lines.Request> requests = new ArrayList<>();
    for (SchedulerRequestKey key : attempt.getSchedulerKeys()) {
      AppPlacementAllocator<?> allocator = attempt.getAppPlacementAllocator(key);
      // Nobody gives way for a container that is to grow.
      if (allocator == null || key.getContainerToUpdate() != null) {
        continue;
      }
      PendingAsk ask = allocator.getPendingAsk(ResourceRequest.ANY);
      if (ask.getCount() > 0) {
        int priority = key.getPriority().getPriority();
        requests.add(new Lines.Request(
            priority + "/" + key.getAllocationRequestId(),
            sizes.of(ask.getPerAllocationResource()),
            ask.getCount(),
            priority,
            hasPartitions ? allocator.getPrimaryRequestedNodePartition() : "",
            attempt.isWaitingForAMContainer(),
            allocator.canDelayTo(ResourceRequest.ANY) ? null : nodesOf(allowedPlaces(allocator)),
            constraint(allocator.getSchedulingRequest())));
      }
    }
    return requests;
  }

  /** A rack that is not relaxed is listed only because one of the request's hosts is in it. */
  private static List<String> allowedPlaces(AppPlacementAllocator<?> allocator) {
    return allocator.getResourceRequests().keySet().stream()
        .filter(place -> allocator.getOutstandingAsksCount(place) > 0 && allocator.canDelayTo(place))
        .toList();
  }

  private static String constraint(SchedulingRequest request) {
    boolean hasOne = request != null && request.getPlacementConstraint() != null;
    return hasOne ? request.getPlacementConstraint().toString() : null;
  }

  private Set<String> nodesOf(Collection<String> places) {
    return places.stream()
        .flatMap(place -> nodesByPlace.getOrDefault(place, List.of()).stream())
        .collect(Collectors.toSet());
  }
}
