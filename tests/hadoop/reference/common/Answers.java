import java.math.BigDecimal;
import java.util.LinkedHashMap;
import java.util.Map;

/** Builds the parts of an answer, as maps and lists that Jackson can write. */
final class Answers {
  private Answers() {}

  /** A map that keeps the order of its keys. */
  static Map<String, Object> object(Object... keysAndValues) {
    Map<String, Object> object = new LinkedHashMap<>();
    for (int i = 0; i < keysAndValues.length; i += 2) object.put((String) keysAndValues[i], keysAndValues[i + 1]);
    return object;
  }

  /** A time that is written without a fraction if it has none. */
  static Number seconds(double time) {
    return time == Math.rint(time) ? BigDecimal.valueOf((long) time) : BigDecimal.valueOf(time);
  }

  static String rootCause(Throwable failure) {
    return failure.getCause() == null ? failure.toString() : rootCause(failure.getCause());
  }
}
