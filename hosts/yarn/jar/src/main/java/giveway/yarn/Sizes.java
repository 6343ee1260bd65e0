package giveway.yarn;

import java.util.HashMap;
import java.util.Map;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceInformation;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.AbstractYarnScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler;
import org.apache.hadoop.yarn.util.resource.DefaultResourceCalculator;

/** Turns resources into amounts by Hadoop's names. */
final class Sizes {
  private final boolean isMemoryOnly;

  Sizes(AbstractYarnScheduler<?, ?> scheduler) {
    // This calculator overcommits vcores freely, so nobody may be killed to free those.
    isMemoryOnly = scheduler instanceof CapacityScheduler
        && scheduler.getResourceCalculator() instanceof DefaultResourceCalculator;
  }

  /** Returns what a container takes, in the types by which the scheduler decides whether it fits. */
  Map<String, Long> of(Resource resource) {
    return isMemoryOnly ? Map.of(ResourceInformation.MEMORY_URI, resource.getMemorySize()) : all(resource);
  }

  static Map<String, Long> all(Resource resource) {
    Map<String, Long> amounts = new HashMap<>();
    for (ResourceInformation type : resource.getResources()) {
      if (type.getValue() > 0) {
        amounts.put(type.getName(), type.getValue());
      }
    }
    return Map.copyOf(amounts);
  }
}
