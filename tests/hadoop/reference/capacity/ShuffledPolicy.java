import java.util.*;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.server.resourcemanager.RMContext;
import org.apache.hadoop.yarn.server.resourcemanager.monitor.capacity.ProportionalCapacityPreemptionPolicy;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler;
import org.apache.hadoop.yarn.util.Clock;
import org.apache.hadoop.yarn.util.resource.*;

/** Hadoop's policy, but it visits queues and partitions in a random order, and its ties fall at random. */
final class ShuffledPolicy extends ProportionalCapacityPreemptionPolicy {
  private static final Random RANDOM = new Random(0);

  ShuffledPolicy(RMContext context, CapacityScheduler scheduler, Clock clock) {
    super(context, scheduler, clock);
  }

  @Override
  public Set<String> getLeafQueueNames() {
    return shuffled(super.getLeafQueueNames());
  }

  @Override
  public Set<String> getAllPartitions() {
    return shuffled(super.getAllPartitions());
  }

  @Override
  public LinkedHashSet<String> getUnderServedQueuesPerPartition(String partition) {
    return shuffled(super.getUnderServedQueuesPerPartition(partition));
  }

  @Override
  public ResourceCalculator getResourceCalculator() {
    if (super.getResourceCalculator() instanceof DefaultResourceCalculator) {
      return new DefaultResourceCalculator() {
        @Override public float divide(Resource total, Resource a, Resource b) {
          return breakTie(super.divide(total, a, b));
        }
      };
    }
    return new DominantResourceCalculator() {
      @Override public float divide(Resource total, Resource a, Resource b) {
        return breakTie(super.divide(total, a, b));
      }
    };
  }

  private static LinkedHashSet<String> shuffled(Set<String> names) {
    if (names == null) return null;
    List<String> list = new ArrayList<>(names);
    Collections.shuffle(list, RANDOM);
    return new LinkedHashSet<>(list);
  }

  /** Acts only inside the heap of needy queues, so equal queues still count as tied but come out in any order. */
  private static float breakTie(float ratio) {
    boolean raise = RANDOM.nextBoolean() && StackWalker.getInstance().walk(
        frames -> frames.limit(8).anyMatch(frame -> frame.getClassName().equals("java.util.PriorityQueue")));
    return raise ? Math.nextUp(ratio) : ratio;
  }
}
