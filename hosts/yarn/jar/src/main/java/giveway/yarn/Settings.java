package giveway.yarn;

import java.time.Duration;
import java.util.List;
import org.apache.hadoop.conf.Configuration;

/** The jar's keys in yarn-site.xml. */
record Settings(List<String> command, Duration interval, Duration timeout, int maxKills) {
  static final int DEFAULT_INTERVAL_MS = 3000;

  /** Reads the keys, or throws {@link IllegalArgumentException} with the one that is wrong. */
  static Settings read(Configuration conf) {
    String command = conf.getTrimmed("giveway.command", "");
    if (command.isEmpty()) {
      throw new IllegalArgumentException("giveway.command is not set");
    }
    return new Settings(
        List.of(command.split("\\s+")),
        Duration.ofMillis(positive(conf, "giveway.interval-ms", DEFAULT_INTERVAL_MS)),
        Duration.ofMillis(positive(conf, "giveway.timeout-ms", 10_000)),
        positive(conf, "giveway.max-kills-per-round", 200));
  }

  private static int positive(Configuration conf, String key, int fallback) {
    String text = conf.getTrimmed(key, Integer.toString(fallback));
    if (!text.matches("[1-9][0-9]{0,8}")) {
      throw new IllegalArgumentException(key + ": expected a whole number above 0, found " + text);
    }
    return Integer.parseInt(text);
  }
}
