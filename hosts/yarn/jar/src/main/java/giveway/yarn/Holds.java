package giveway.yarn;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.AppSchedulingInfo;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerApplicationAttempt;

/**
 * Keeps freed room for its claimants, by putting its host on the blacklist of every other app.
 *
 * <p>An app has two blacklists. The system's counts while it waits for its master, and the master's own
 * after that. Neither is ours, so only the entries that were added here are ever taken out.
 */
final class Holds {
  private record Blacklist(SchedulerApplicationAttempt attempt, boolean isTheSystems) {
    boolean has(String host) {
      return attempt.getAppSchedulingInfo().isPlaceBlacklisted(host, isTheSystems);
    }

    void update(List<String> additions, List<String> removals) {
      AppSchedulingInfo info = attempt.getAppSchedulingInfo();
      if (isTheSystems) {
        info.updatePlacesBlacklistedBySystem(additions, removals);
      } else {
        info.updatePlacesBlacklistedByApp(additions, removals);
      }
    }
  }

  private final Map<Blacklist, Set<String>> added = new HashMap<>();

  /** Makes these the only holds. They give the apps that may use each node. */
  void apply(Map<String, List<String>> appsByNode, View view, List<SchedulerApplicationAttempt> attempts) {
    Map<String, Set<String>> appsByHost = new HashMap<>();
    appsByNode.forEach((node, apps) -> {
      String host = view.schedulerNodes().get(node).getNodeName();
      appsByHost.computeIfAbsent(host, name -> new HashSet<>()).addAll(apps);
    });
    Set<Blacklist> blacklists = new HashSet<>();
    for (SchedulerApplicationAttempt attempt : attempts) {
      blacklists.add(new Blacklist(attempt, false));
      if (attempt.isWaitingForAMContainer()) {
        blacklists.add(new Blacklist(attempt, true));
      }
    }
    // First, as an app's next attempt may have inherited the very set of its last.
    added.keySet().stream().filter(each -> !blacklists.contains(each)).toList().forEach(this::lift);
    blacklists.forEach(each -> close(each, appsByHost));
  }

  void liftAll() {
    List.copyOf(added.keySet()).forEach(this::lift);
  }

  /** Returns the hosts and racks that an app's master has blacklisted itself. */
  Set<String> blacklistedByMaster(SchedulerApplicationAttempt attempt) {
    Set<String> places = attempt.getBlacklistedNodes();
    places.removeAll(added.getOrDefault(new Blacklist(attempt, false), Set.of()));
    return places;
  }

  private void lift(Blacklist blacklist) {
    blacklist.update(List.of(), List.copyOf(added.remove(blacklist)));
  }

  /** Also puts back each entry that the master has taken out. */
  private void close(Blacklist blacklist, Map<String, Set<String>> appsByHost) {
    if (appsByHost.isEmpty() && !added.containsKey(blacklist)) {
      return;
    }
    String app = blacklist.attempt().getApplicationId().toString();
    Set<String> ours = added.computeIfAbsent(blacklist, key -> new HashSet<>());
    List<String> removals = ours.stream().filter(host -> !isClosed(host, app, appsByHost)).toList();
    List<String> additions = appsByHost.keySet().stream()
        .filter(host -> isClosed(host, app, appsByHost) && !blacklist.has(host))
        .toList();
    removals.forEach(ours::remove);
    ours.addAll(additions);
    blacklist.update(additions, removals);
    if (ours.isEmpty()) {
      added.remove(blacklist);
    }
  }

  private static boolean isClosed(String host, String app, Map<String, Set<String>> appsByHost) {
    Set<String> allowed = appsByHost.get(host);
    return allowed != null && !allowed.contains(app);
  }
}
