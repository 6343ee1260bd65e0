package giveway.yarn;

import giveway.yarn.Lines.Answer;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.util.Time;
import org.apache.hadoop.yarn.server.resourcemanager.RMContext;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.AbstractYarnScheduler;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs the rounds. One that fails kills nobody, lifts every hold and ends the child.
 *
 * <p>No lock of the scheduler's is held while the child is asked.
 */
final class Bridge {
  private static final Logger LOG = LoggerFactory.getLogger(Bridge.class);
  private static final Duration FIRST_PAUSE = Duration.ofSeconds(1);
  private static final int MOST_DOUBLINGS = 8;
  private static final int ROUNDS_TO_RECOVER = 10;

  private final Settings settings;
  private final RMContext context;
  private final ConfReader conf;
  private final ClusterReader cluster;
  private final Holds holds = new Holds();
  private final Victims victims;

  private Conversation conversation;
  private String record;
  private List<String> killed = List.of();
  private int failures;
  private long notBefore = Time.monotonicNow();

  Bridge(Settings settings, RMContext context, AbstractYarnScheduler<?, ?> scheduler) {
    this.settings = settings;
    this.context = context;
    this.conf = new ConfReader(scheduler);
    this.cluster = new ClusterReader(context, scheduler, holds);
    this.victims = new Victims(scheduler);
  }

  synchronized void runRound() {
    // Until the nodes have reported back after a restart, queues seem to have less than they do.
    if (Time.monotonicNow() < notBefore || !context.isSchedulerReadyForAllocatingContainers()) {
      return;
    }
    boolean isDone = false;
    try {
      askAndAct();
      isDone = true;
    } catch (InterruptedException stopped) {
      Thread.currentThread().interrupt();
    } catch (IOException fault) {
      LOG.warn("giveway does nothing for {} s: {}", pause().toSeconds(), fault.getMessage());
    } finally {
      // Hadoop logs anything else that is thrown, and goes on with the next round.
      if (!isDone) {
        notBefore = Time.monotonicNow() + pause().toMillis();
        failures++;
        close();
      }
    }
  }

  /** Ends the child and lifts every hold. */
  synchronized void close() {
    if (conversation != null) {
      conversation.close();
      conversation = null;
    }
    holds.liftAll();
  }

  private void askAndAct() throws IOException, InterruptedException {
    if (conversation == null) {
      conversation = new Conversation(settings, record);
    }
    View view = cluster.read();
    Answer answer = conversation.ask(conf.read(), view, killed);
    record = answer.record();
    killed = List.of();

    // The nodes are closed first, or the victims' replacements could take the room.
    holds.apply(answer.holds(), view, cluster.attempts());
    for (Map.Entry<String, List<String>> hold : answer.holds().entrySet()) {
      victims.cancelReservation(view.schedulerNodes().get(hold.getKey()), hold.getValue());
    }
    killed = answer.kill().stream().filter(id -> victims.kill(view.rmContainers().get(id))).toList();
    // The Capacity Scheduler forgets a warning once it is delivered, so each is sent in every round.
    answer.warn().forEach(id -> victims.warn(view.rmContainers().get(id)));

    if (answer.round() >= ROUNDS_TO_RECOVER) {
      failures = 0;
    }
    // After a slow round Hadoop would run the missed ones back to back.
    notBefore = Time.monotonicNow() + settings.interval().toMillis() / 4;
  }

  private Duration pause() {
    return FIRST_PAUSE.multipliedBy(1L << Math.min(failures, MOST_DOUBLINGS));
  }
}
