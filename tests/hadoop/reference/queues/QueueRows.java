import java.util.*;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.ResourceScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CSQueue;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FSQueue;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler;
import org.apache.hadoop.yarn.util.resource.DefaultResourceCalculator;

/** Describes a scheduler's queue tree, with a row for each queue and partition. */
final class QueueRows {
  private final List<Object> rows = new ArrayList<>();

  private QueueRows() {}

  static List<Object> of(ResourceScheduler scheduler, Map<String, Resource> partitionTotals) {
    QueueRows tree = new QueueRows();
    if (scheduler instanceof FairScheduler fair) {
      tree.add(fair.getQueueManager().getRootQueue(), fair.getClusterResource());
    } else {
      boolean memoryOnly = scheduler.getResourceCalculator() instanceof DefaultResourceCalculator;
      partitionTotals.forEach((partition, total) -> tree.add(((CapacityScheduler) scheduler).getRootQueue(),
          partition, memoryOnly ? Resource.newInstance(total.getMemorySize(), 0) : total));
    }
    return tree.rows;
  }

  private void add(CSQueue queue, String partition, Resource total) {
    rows.add(Answers.object("queue", queue.getQueuePath(), "partition", partition,
        "guarantee", shown(queue.getEffectiveCapacity(partition), total),
        "limit", shown(queue.getEffectiveMaxCapacity(partition), total),
        "preemptable", !queue.getPreemptionDisabled()));
    if (queue.getChildQueues() != null) queue.getChildQueues().forEach(child -> add(child, partition, total));
  }

  private void add(FSQueue queue, Resource total) {
    rows.add(Answers.object("queue", queue.getName(), "partition", "",
        "guarantee", shown(queue.getMinShare(), total), "limit", shown(queue.getMaxShare(), total),
        "weight", queue.getWeight(), "preemptable", queue.isPreemptable()));
    queue.getChildQueues().stream().sorted(Comparator.comparing(FSQueue::getName)).forEach(child -> add(child, total));
  }

  /** An amount, without the dimensions that the total lacks and those in which it has no bound. */
  private static Map<String, Long> shown(Resource amount, Resource total) {
    Map<String, Long> totals = Amounts.of(total);
    Map<String, Long> shown = Amounts.of(amount);
    shown.entrySet().removeIf(each -> totals.get(each.getKey()) <= 0 || each.getValue() >= Integer.MAX_VALUE);
    return shown;
  }
}
