import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.metrics2.impl.MetricsSystemImpl;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;
import org.apache.hadoop.yarn.event.*;
import org.apache.hadoop.yarn.server.resourcemanager.RMContextImpl;
import org.apache.hadoop.yarn.server.resourcemanager.ahs.RMApplicationHistoryWriter;
import org.apache.hadoop.yarn.server.resourcemanager.metrics.NoOpSystemMetricPublisher;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.QueueMetrics;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.ResourceScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.constraint.AllocationTagsManager;

/** The few parts of a ResourceManager that a scheduler needs, with no threads or servers. */
final class BareContext extends RMContextImpl {
  private final Dispatcher dispatcher;

  /** An empty context whose events all go to one handler. */
  BareContext(EventHandler<Event> handler) {
    dispatcher = new Dispatcher() {
      @Override public EventHandler<Event> getEventHandler() { return handler; }
      @Override public void register(Class<? extends Enum> type, EventHandler ignored) {}
    };
  }

  /** A context that drops all events, for a scheduler that is yet to be initialised. */
  static BareContext around(ResourceScheduler scheduler, Configuration conf) {
    // The metrics of an earlier case would clash with this one's.
    DefaultMetricsSystem.setMiniClusterMode(true);
    DefaultMetricsSystem.setInstance(new MetricsSystemImpl());
    QueueMetrics.clearQueueMetrics();

    BareContext context = new BareContext(event -> {});
    context.setYarnConfiguration(conf);
    context.setRMApplicationHistoryWriter(new RMApplicationHistoryWriter());
    context.setSystemMetricsPublisher(new NoOpSystemMetricPublisher());
    context.setAllocationTagsManager(new AllocationTagsManager(context));
    context.setScheduler(scheduler);
    scheduler.setRMContext(context);
    return context;
  }

  @Override
  public Dispatcher getDispatcher() {
    return dispatcher;
  }
}
