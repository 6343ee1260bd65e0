package giveway.yarn;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.json.JsonMapper;
import giveway.yarn.Lines.Answer;
import giveway.yarn.Lines.Conf;
import giveway.yarn.Lines.Question;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Tells one child what has changed since it was last asked, and checks its answers. */
final class Conversation {
  /** The first question also waits for Python to start and to load the whole cluster. */
  private static final Duration STARTING = Duration.ofMinutes(1);

  private static final ObjectMapper JSON = JsonMapper.builder()
      .propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
      .serializationInclusion(JsonInclude.Include.NON_NULL)
      .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
      .enable(DeserializationFeature.FAIL_ON_NULL_CREATOR_PROPERTIES)
      .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
      .build();

  private final Settings settings;
  private final String earlierRecord;
  private final Child child;
  private long round;
  private Conf lastConf;
  private View last = View.EMPTY;

  /** Starts a child, which goes on from the record of an earlier one unless that is null. */
  Conversation(Settings settings, String earlierRecord) throws IOException {
    this.settings = settings;
    this.earlierRecord = earlierRecord;
    this.child = new Child(settings.command());
  }

  /** Returns an answer that names only what is in the view, or throws {@link IOException}. */
  Answer ask(Conf conf, View view, List<String> killed) throws IOException, InterruptedException {
    boolean isFirst = ++round == 1;
    Question question = new Question(
        Lines.VERSION,
        round,
        System.currentTimeMillis(),
        settings.maxKills(),
        conf == lastConf ? null : conf,
        isFirst ? earlierRecord : null,
        killed,
        view.sharedPartitions(),
        changed(last.nodes(), view.nodes()),
        changed(last.apps(), view.apps()),
        changed(last.containers(), view.containers()),
        gone(last.nodes(), view.nodes()),
        gone(last.apps(), view.apps()),
        gone(last.containers(), view.containers()));
    lastConf = conf;
    last = view;
    Duration limit = isFirst ? settings.timeout().plus(STARTING) : settings.timeout();
    byte[] line = child.exchange(JSON.writeValueAsBytes(question), limit);
    try {
      return checked(JSON.readValue(line, Answer.class), view);
    } catch (JsonProcessingException fault) {
      throw nonsense(fault.getOriginalMessage());
    }
  }

  void close() {
    child.close();
  }

  private Answer checked(Answer answer, View view) throws IOException {
    require(answer != null, "it is null");
    require(answer.version() == Lines.VERSION, "it has another version than the jar");
    require(answer.round() == round, "it is for another round");
    require(answer.kill().size() <= settings.maxKills(), "it has more kills than a round may make");
    require(answer.holds().size() <= settings.maxKills(), "it holds more nodes than a round may");
    require(view.containers().keySet().containsAll(answer.kill()), "it kills an unknown container");
    require(view.containers().keySet().containsAll(answer.warn()), "it warns an unknown container");
    require(view.nodes().keySet().containsAll(answer.holds().keySet()), "it holds an unknown node");
    for (List<String> apps : answer.holds().values()) {
      boolean isForKnownApps = apps != null && !apps.isEmpty() && view.apps().keySet().containsAll(apps);
      require(isForKnownApps, "it holds a node for an unknown app");
    }
    return answer;
  }

  private static void require(boolean condition, String cause) throws IOException {
    if (!condition) {
      throw nonsense(cause);
    }
  }

  private static IOException nonsense(String cause) {
    return new IOException("the child's answer makes no sense: " + cause);
  }

  private static <T> List<T> changed(Map<String, T> before, Map<String, T> now) {
    List<T> values = new ArrayList<>();
    now.forEach((id, value) -> {
      if (!Objects.equals(value, before.get(id))) {
        values.add(value);
      }
    });
    return values;
  }

  private static List<String> gone(Map<String, ?> before, Map<String, ?> now) {
    return before.keySet().stream().filter(id -> !now.containsKey(id)).toList();
  }
}
