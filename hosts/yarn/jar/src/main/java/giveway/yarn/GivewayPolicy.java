package giveway.yarn;

import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.server.resourcemanager.RMContext;
import org.apache.hadoop.yarn.server.resourcemanager.monitor.SchedulingEditPolicy;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.AbstractYarnScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.ResourceScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The class to name in {@code yarn.resourcemanager.scheduler.monitor.policies}. */
public final class GivewayPolicy implements SchedulingEditPolicy {
  private static final Logger LOG = LoggerFactory.getLogger(GivewayPolicy.class);

  private long intervalMs = Settings.DEFAULT_INTERVAL_MS;
  private Bridge bridge;
  private Thread monitor;

  /** Made by Hadoop, which then calls {@link #init}. */
  public GivewayPolicy() {}

  /** Starts nothing, as a standby calls this too. A fault is only logged, or the ResourceManager would exit. */
  @Override
  public void init(Configuration conf, RMContext context, ResourceScheduler scheduler) {
    if (!(scheduler instanceof CapacityScheduler || scheduler instanceof FairScheduler)) {
      LOG.error("giveway is off: it needs the Capacity or the Fair Scheduler");
      return;
    }
    try {
      Settings settings = Settings.read(conf);
      intervalMs = settings.interval().toMillis();
      bridge = new Bridge(settings, context, (AbstractYarnScheduler<?, ?>) scheduler);
    } catch (RuntimeException fault) {
      LOG.error("giveway is off: {}", fault.getMessage());
    }
  }

  @Override
  public void editSchedule() {
    if (bridge == null) {
      return;
    }
    if (monitor != Thread.currentThread()) {
      monitor = Thread.currentThread();
      closeAfter(monitor);
    }
    bridge.runRound();
  }

  @Override
  public long getMonitoringInterval() {
    return intervalMs;
  }

  @Override
  public String getPolicyName() {
    return "giveway";
  }

  /** Hadoop does not tell a policy of a failover, or that it is off the list. It only ends the thread. */
  private void closeAfter(Thread thread) {
    Child.daemon("giveway watch", () -> {
      try {
        thread.join();
        bridge.close();
        LOG.info("giveway has stopped");
      } catch (InterruptedException interrupt) {
        Thread.currentThread().interrupt();
      }
    }).start();
  }
}
