import com.fasterxml.jackson.databind.JsonNode;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceInformation;

/** Converts between the amounts of a state file and Hadoop's resources. */
final class Amounts {
  private static final Map<String, String> DIMENSIONS = Map.of("memory-mb", "memory", "yarn.io/gpu", "gpu");

  private Amounts() {}

  /** Leaves out the dimensions that Hadoop has no resource type for. */
  static Resource resource(JsonNode amounts) {
    Resource resource = Resource.newInstance(0, 0);
    for (ResourceInformation type : resource.getResources()) {
      resource.setResourceValue(type.getName(), amounts.path(dimension(type)).asLong());
    }
    return resource;
  }

  /** The amount in each dimension, from memory on. */
  static Map<String, Long> of(Resource resource) {
    return of(resource, resource.getResources().length);
  }

  /** The amounts in the first few dimensions. */
  static Map<String, Long> of(Resource resource, int dimensions) {
    Map<String, Long> amounts = new LinkedHashMap<>();
    for (int i = 0; i < dimensions; i++) {
      ResourceInformation type = resource.getResourceInformation(i);
      amounts.put(dimension(type), type.getValue());
    }
    return amounts;
  }

  private static String dimension(ResourceInformation type) {
    return DIMENSIONS.getOrDefault(type.getName(), type.getName());
  }
}
