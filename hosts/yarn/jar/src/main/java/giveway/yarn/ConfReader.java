package giveway.yarn;

import giveway.yarn.Lines.Conf;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.yarn.api.records.ResourceInformation;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.AbstractYarnScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairSchedulerConfiguration;
import org.apache.hadoop.yarn.util.resource.ResourceUtils;

/** Reads the configuration that the scheduler has in force, which the files on disk need not be. */
final class ConfReader {
  /** Only these keys leave the ResourceManager, as others may hold passwords. */
  private static final List<String> PREFIXES = List.of(
      "yarn.scheduler.",
      "yarn.resource-types.",
      "yarn.resourcemanager.monitor.",
      "yarn.resourcemanager.scheduler.monitor.",
      YarnConfiguration.RM_NM_HEARTBEAT_INTERVAL_MS);

  private final AbstractYarnScheduler<?, ?> scheduler;
  private Object source;
  private Conf conf;

  ConfReader(AbstractYarnScheduler<?, ?> scheduler) {
    this.scheduler = scheduler;
  }

  /** Returns the same object until the scheduler is refreshed, which replaces its own object. */
  Conf read() throws IOException {
    if (scheduler instanceof FairScheduler fair) {
      Object allocations = fair.getAllocationConfiguration();
      if (allocations != source) {
        conf = new Conf("fair", properties(fair.getConf()), allocationFile(fair.getConf()));
        source = allocations;
      }
    } else {
      Configuration capacity = ((CapacityScheduler) scheduler).getConfiguration();
      if (capacity != source) {
        conf = new Conf("capacity", properties(capacity), null);
        source = capacity;
      }
    }
    return conf;
  }

  private static Map<String, String> properties(Configuration conf) {
    Map<String, String> properties = new TreeMap<>();
    for (String prefix : PREFIXES) {
      conf.getPropsWithPrefix(prefix).forEach((rest, value) -> properties.put(prefix + rest, value));
    }
    // The scheduler's configuration need not include resource-types.xml.
    List<String> added = new ArrayList<>();
    for (ResourceInformation type : ResourceUtils.getResourceTypesArray()) {
      String name = type.getName();
      properties.put("yarn.resource-types." + name + ".minimum-allocation", "" + type.getMinimumAllocation());
      if (!name.equals(ResourceInformation.MEMORY_URI) && !name.equals(ResourceInformation.VCORES_URI)) {
        added.add(name);
      }
    }
    properties.put(YarnConfiguration.RESOURCE_TYPES, String.join(",", added));
    return properties;
  }

  /** Returns the file's content, or null if a relative name is not on the class path. */
  private static byte[] allocationFile(Configuration conf) throws IOException {
    String name = conf.get(FairSchedulerConfiguration.ALLOCATION_FILE, "fair-scheduler.xml");
    Path path = new Path(name);
    if (!path.isAbsolute()) {
      URL found = conf.getResource(name);
      if (found == null) {
        return null;
      }
      path = new Path(found.getPath());
    }
    if (path.isAbsoluteAndSchemeAuthorityNull()) {
      path = new Path("file", null, path.toString());
    }
    try (InputStream file = path.getFileSystem(conf).open(path)) {
      return file.readAllBytes();
    }
  }
}
