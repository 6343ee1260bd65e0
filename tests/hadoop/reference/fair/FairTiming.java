import java.util.*;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FSAppAttempt;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler;

/** Times the two halves of a warm round. */
final class FairTiming {
  private static final double WARM_UP_MILLIS = 3_000;
  private static final int MOST_WARM_UPS = 20_000;
  private static final double MEASURING_MILLIS = 15_000;

  private FairTiming() {}

  static Map<String, Object> of(FairScheduler scheduler, FairRound round, int repeats) {
    List<FSAppAttempt> starved = new ArrayList<>();
    double update = medianMillis(repeats, scheduler::update, () -> {
      starved.clear();
      starved.addAll(round.takeStarved());
    });
    double search = medianMillis(repeats, () -> round.serve(starved), round::undo);
    return Answers.object("update_ms", update, "search_ms", search);
  }

  private static double medianMillis(int repeats, Runnable work, Runnable reset) {
    double warmUp = 0;
    for (int run = 0; run < MOST_WARM_UPS && warmUp < WARM_UP_MILLIS; run++) {
      warmUp += CpuTime.millis(work);
      reset.run();
    }
    List<Double> samples = new ArrayList<>();
    double measured = 0;
    while (samples.size() < repeats && measured < MEASURING_MILLIS) {
      double spent = CpuTime.millis(work);
      reset.run();
      samples.add(spent);
      measured += spent;
    }
    Collections.sort(samples);
    return samples.get(samples.size() / 2);
  }
}
