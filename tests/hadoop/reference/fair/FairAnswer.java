import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.util.*;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.server.resourcemanager.RMContext;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.*;

/** Answers one case. FairReference says what a case and an answer have. */
public final class FairAnswer {
  private static final ObjectMapper JSON = new ObjectMapper();

  private final JsonNode spec;
  private final RMContext context;
  private final FairCluster cluster;
  private final FairRound round;

  private FairAnswer(FairScheduler scheduler, Configuration conf, JsonNode spec) {
    this.spec = spec;
    context = BareContext.around(scheduler, conf);
    scheduler.init(conf); // Its threads are never started.
    cluster = new FairCluster(context, spec.required("state"));
    round = new FairRound(scheduler);
  }

  /** Takes and returns text, because its caller has other copies of all classes. */
  public static String to(String line, int timedRepeats) throws IOException {
    Map<String, Object> answer = Answers.object("name", null);
    try {
      JsonNode spec = JSON.readTree(line);
      answer.put("name", spec.get("name"));
      Configuration conf = FairSettings.of(spec); // Before any class that notes the resource types is loaded.
      try (FairScheduler scheduler = new FairScheduler()) {
        answer.putAll(new FairAnswer(scheduler, conf, spec).judge(timedRepeats));
      }
    } catch (IOException | RuntimeException failure) {
      answer.put("error", Answers.rootCause(failure));
    }
    return JSON.writeValueAsString(answer);
  }

  private Map<String, Object> judge(int timedRepeats) {
    if (spec.has("updates")) cluster.replay(spec.get("updates")); else cluster.loadAll();
    Map<String, Object> answer = Answers.object();
    if (timedRepeats > 0) answer.putAll(FairTiming.of(cluster.scheduler, round, timedRepeats));

    cluster.scheduler.update();
    List<FSAppAttempt> starved = round.takeStarved();
    answer.put("shares", shares());
    answer.put("starved", owed(Set.copyOf(starved)));

    FairDefects defects = new FairDefects(cluster);
    defects.checkUpdate();
    answer.put("victims", search(starved, defects).stream().map(this::describe).toList());
    answer.put("defects", defects.found);

    if (spec.has("heartbeats")) {
      answer.put("placed", FairPlacement.onHeartbeats(cluster, context, spec.get("heartbeats")));
    } else if (spec.has("orders")) {
      answer.putAll(searchInOtherOrders(starved, spec.get("orders").asInt()));
    }
    return answer;
  }

  private List<?> shares() {
    return cluster.leaves().stream().sorted(Comparator.comparing(FSQueue::getName))
        .map(leaf -> Answers.object("queue", leaf.getName(), "partition", "",
            "due", amounts(leaf.getFairShare(), leaf)))
        .toList();
  }

  private List<Object> owed(Set<FSAppAttempt> starved) {
    List<Object> rows = new ArrayList<>();
    cluster.apps.forEach((name, app) -> {
      if (!starved.contains(app)) return;
      Map<String, Long> owed = amounts(Internals.call(app, "getStarvation"), app.getQueue());
      if (owed.values().stream().anyMatch(amount -> amount != 0)) rows.add(Answers.object("app", name, "owed", owed));
    });
    return rows;
  }

  private List<FairRound.Victim> search(List<FSAppAttempt> starved, FairDefects defects) {
    defects.checkRequests(starved);
    List<FairRound.Victim> victims = round.serve(starved);
    defects.checkVictims(victims);
    return victims;
  }

  private Map<String, Object> searchInOtherOrders(List<FSAppAttempt> starved, int count) {
    FairOrders orders = new FairOrders(cluster);
    FairDefects defects = new FairDefects(cluster);
    Set<List<String>> outcomes = new LinkedHashSet<>();
    for (int i = 0; i < (starved.isEmpty() ? 1 : count); i++) {
      round.undo();
      orders.shuffle(starved);
      outcomes.add(search(starved, defects).stream().map(this::name).sorted().toList());
    }
    return Answers.object("outcomes", outcomes, "defects_in_orders", defects.found);
  }

  private Object describe(FairRound.Victim victim) {
    return Answers.object("container", name(victim),
        "kill_at", Answers.seconds(cluster.now() + victim.waitMillis() / 1000.0),
        "for", cluster.names.get(victim.starved().getApplicationAttemptId()));
  }

  private String name(FairRound.Victim victim) {
    return cluster.names.get(victim.container().getContainerId());
  }

  private static Map<String, Long> amounts(Resource resource, FSLeafQueue leaf) {
    return Amounts.of(resource, FairCluster.dimensions(leaf));
  }
}
