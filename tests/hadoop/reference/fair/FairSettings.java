import com.fasterxml.jackson.databind.JsonNode;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler;
import org.apache.hadoop.yarn.util.resource.ResourceUtils;

/** A case's settings and its allocation file. */
final class FairSettings {
  private static Configuration defaults;
  private static File allocationFile;

  private FairSettings() {}

  /** Returns Hadoop's defaults with the case's settings. The first call also fixes the resource types. */
  static Configuration of(JsonNode spec) throws IOException {
    boolean first = defaults == null;
    if (first) {
      defaults = new Configuration(false);
      defaults.addResource("core-default.xml");
      defaults.addResource("yarn-default.xml");
      defaults.size(); // Parses the files now, so that the copies need not.
      allocationFile = File.createTempFile("fair-scheduler", ".xml");
      allocationFile.deleteOnExit();
    }
    Configuration conf = new Configuration(defaults);
    for (String part : List.of("site", "resource_types")) {
      spec.path(part).fields().forEachRemaining(setting -> conf.set(setting.getKey(), setting.getValue().asText()));
    }
    Files.writeString(allocationFile.toPath(), spec.path("fair").asText("<allocations/>"));
    conf.set(YarnConfiguration.RM_SCHEDULER, FairScheduler.class.getName());
    conf.set("yarn.scheduler.fair.allocation.file", allocationFile.getPath());
    conf.set("yarn.scheduler.fair.update-interval-ms", "0"); // No update thread.
    if (first) ResourceUtils.resetResourceTypes(conf);
    return conf;
  }
}
