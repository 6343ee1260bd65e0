import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.ha.HAServiceProtocol.RequestSource;
import org.apache.hadoop.ha.HAServiceProtocol.StateChangeRequestInfo;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.nodemanager.NodeManager;
import org.apache.hadoop.yarn.server.resourcemanager.RMContext;
import org.apache.hadoop.yarn.server.resourcemanager.ResourceManager;

/** Hadoop's own ResourceManagers and NodeManagers, without their web pages. They read the files on the class path. */
final class Daemons {
  private static final StateChangeRequestInfo BY_HAND = new StateChangeRequestInfo(RequestSource.REQUEST_BY_USER);

  private final List<NodeManager> nodes = new ArrayList<>();
  private ResourceManager active;
  private ResourceManager standby;
  private int failovers;

  Daemons(Path folder, int nodeCount) throws Exception {
    DefaultMetricsSystem.setMiniClusterMode(true);
    active = startResourceManager();
    for (int number = 0; number < nodeCount; number++) {
      YarnConfiguration conf = new YarnConfiguration();
      conf.set(YarnConfiguration.NM_LOCAL_DIRS, folder.resolve("local" + number).toString());
      conf.set(YarnConfiguration.NM_LOG_DIRS, folder.resolve("logs" + number).toString());
      NodeManager node = new NodeManager();
      node.init(conf);
      node.disableWebServer();
      node.start();
      nodes.add(node);
    }
  }

  RMContext context() {
    return active.getRMContext();
  }

  /** Sends the active one to standby, and lets a new one take over, which reads the files afresh. */
  void failOver() throws Exception {
    if (standby != null) {
      standby.stop();
    }
    context().getRMAdminService().transitionToStandby(BY_HAND);
    standby = active;
    failovers++;
    active = startResourceManager();
  }

  void stop() {
    nodes.parallelStream().forEach(NodeManager::stop);
    active.stop();
  }

  private ResourceManager startResourceManager() throws Exception {
    YarnConfiguration conf = new YarnConfiguration();
    conf.set(YarnConfiguration.RM_HA_ID, "rm" + failovers % 2);
    ResourceManager manager = new ResourceManager() {
      @Override
      protected void startWepApp() {}
    };
    manager.init(conf);
    manager.start();
    manager.getRMContext().getRMAdminService().transitionToActive(BY_HAND);
    return manager;
  }
}
