import java.io.IOException;
import java.io.OutputStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.conf.YarnConfiguration;

/** Shows Hadoop a copy of a configuration folder that has only the allowed keys. */
final class ConfFolder {
  private ConfFolder() {}

  /** Hadoop finds its files on the class path, where its test jars bring samples of their own. */
  static ClassLoader lookingFirstIn(Path dir) throws IOException {
    return new URLClassLoader(new URL[] {dir.toUri().toURL()}, ClassLoader.getSystemClassLoader()) {
      @Override public URL getResource(String name) {
        URL own = findResource(name);
        return own != null ? own : super.getResource(name);
      }
    };
  }

  static void copyAllowed(Path from, Path to) throws IOException {
    Configuration site = read(new Configuration(false), from.resolve("yarn-site.xml"));
    write(site, to.resolve("yarn-site.xml"));
    boolean fair = site.get(YarnConfiguration.RM_SCHEDULER, "").contains("FairScheduler");
    for (String name : List.of("resource-types.xml", "capacity-scheduler.xml")) {
      boolean unread = fair && name.startsWith("capacity");
      write(unread ? site : read(new Configuration(site), from.resolve(name)), to.resolve(name));
    }
    Path allocations = from.resolve("fair-scheduler.xml"); // Hadoop's parser follows nothing in it
    if (Files.exists(allocations)) Files.copy(allocations, to.resolve("fair-scheduler.xml"));
  }

  /** Hadoop's own parser, in the restricted mode that follows no include and no entity. */
  private static Configuration read(Configuration into, Path file) throws IOException {
    if (Files.exists(file)) {
      into.addResource(Files.newInputStream(file), file.getFileName().toString(), true);
    }
    return into;
  }

  private static void write(Configuration conf, Path file) throws IOException {
    Configuration kept = new Configuration(false);
    for (Map.Entry<String, String> property : conf) {
      String key = property.getKey();
      if (AllowedKeys.OF_SCHEDULING.matcher(key).matches()) kept.set(key, conf.get(key));
    }
    try (OutputStream out = Files.newOutputStream(file)) {
      kept.writeXml(out);
    }
  }
}
