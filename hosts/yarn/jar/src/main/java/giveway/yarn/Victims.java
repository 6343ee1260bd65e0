package giveway.yarn;

import java.util.Collection;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainerState;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.AbstractYarnScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerNode;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.ContainerPreemptEvent;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.SchedulerEventType;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Warns and kills containers, any of which may have ended since the cluster was read. */
final class Victims {
  private static final Logger LOG = LoggerFactory.getLogger(Victims.class);

  private final AbstractYarnScheduler<?, ?> scheduler;

  Victims(AbstractYarnScheduler<?, ?> scheduler) {
    this.scheduler = scheduler;
  }

  void warn(RMContainer container) {
    if (!container.completed() && container.getState() != RMContainerState.RESERVED) {
      send(container, SchedulerEventType.MARK_CONTAINER_FOR_PREEMPTION);
    }
  }

  /** Kills a container or cancels a reservation, and says whether that was done. */
  boolean kill(RMContainer container) {
    if (container.getState() == RMContainerState.RESERVED) {
      return cancel(container);
    }
    return !container.completed()
        && send(container, SchedulerEventType.MARK_CONTAINER_FOR_KILLABLE)
        && container.completed();
  }

  /** Cancels a node's reservation unless one of these apps has it. A blacklist would not keep it out. */
  void cancelReservation(SchedulerNode node, Collection<String> allowed) {
    RMContainer reservation = node.getReservedContainer();
    if (reservation != null
        && !allowed.contains(reservation.getApplicationAttemptId().getApplicationId().toString())) {
      cancel(reservation);
    }
  }

  private boolean cancel(RMContainer reservation) {
    SchedulerNode node = scheduler.getSchedulerNode(reservation.getReservedNode());
    if (node == null || node.getReservedContainer() != reservation) {
      return false;
    }
    // The Fair Scheduler does not know the event for reservations.
    return send(reservation, scheduler instanceof CapacityScheduler
        ? SchedulerEventType.KILL_RESERVED_CONTAINER
        : SchedulerEventType.MARK_CONTAINER_FOR_KILLABLE);
  }

  /**
   * Calls the scheduler from this thread, and never through the dispatcher. An exception there ends the
   * ResourceManager, and the Fair Scheduler throws one for a warning whose app has just ended.
   */
  private boolean send(RMContainer container, SchedulerEventType type) {
    try {
      scheduler.handle(new ContainerPreemptEvent(container.getApplicationAttemptId(), container, type));
      return true;
    } catch (RuntimeException fault) {
      LOG.warn("the scheduler refused {} for {}: {}", type, container.getContainerId(), fault.toString());
      return false;
    }
  }
}
