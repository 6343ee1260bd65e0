package giveway.yarn;

import java.io.EOFException;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.util.LineReader;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A process that answers a line with a line, within limits of time and size. Its stderr goes to the log. */
final class Child {
  private static final Logger LOG = LoggerFactory.getLogger(Child.class);
  private static final int MAX_ANSWER_BYTES = 16 << 20;
  private static final int MAX_LOG_LINE_BYTES = 4 << 10;
  /** Between lines of the log, so that a child cannot flood it. */
  private static final int LOG_PAUSE_MS = 5;

  private final Process process;
  private final LineReader answers;
  private final ExecutorService pipes = Executors.newSingleThreadExecutor(task -> daemon("giveway pipes", task));

  Child(List<String> command) throws IOException {
    process = new ProcessBuilder(command).start();
    answers = new LineReader(process.getInputStream());
    LOG.info("started {} as process {}", String.join(" ", command), process.pid());
    daemon("giveway log", this::copyLog).start();
  }

  static Thread daemon(String name, Runnable task) {
    Thread thread = new Thread(task, name);
    thread.setDaemon(true);
    return thread;
  }

  /** Returns the answer to a line. The limit covers the write too, since a stopped child's pipe fills up. */
  byte[] exchange(byte[] line, Duration limit) throws IOException, InterruptedException {
    try {
      return pipes.submit(() -> writeAndRead(line)).get(limit.toMillis(), TimeUnit.MILLISECONDS);
    } catch (TimeoutException late) {
      throw new IOException("the child gave no answer within " + limit.toMillis() + " ms", late);
    } catch (ExecutionException fault) {
      throw new IOException("the child gave no answer: " + fault.getCause().getMessage(), fault);
    }
  }

  /** Kills the process and those that it has started. {@link Process#destroy} would wait for a stuck write. */
  void close() {
    List<ProcessHandle> descendants = process.descendants().toList();
    process.toHandle().destroyForcibly();
    descendants.forEach(ProcessHandle::destroyForcibly);
    pipes.shutdownNow();
  }

  private byte[] writeAndRead(byte[] line) throws IOException {
    OutputStream questions = process.getOutputStream();
    questions.write(line);
    questions.write('\n');
    questions.flush();

    Text answer = new Text();
    int length = answers.readLine(answer, MAX_ANSWER_BYTES, MAX_ANSWER_BYTES);
    if (length == 0) {
      throw new EOFException("it has closed its output");
    }
    if (length >= MAX_ANSWER_BYTES) {
      throw new IOException("its line is longer than " + (MAX_ANSWER_BYTES >> 20) + " MiB");
    }
    return answer.copyBytes();
  }

  private void copyLog() {
    try (LineReader lines = new LineReader(process.getErrorStream())) {
      Text line = new Text();
      while (lines.readLine(line, MAX_LOG_LINE_BYTES, MAX_LOG_LINE_BYTES) > 0) {
        LOG.info("{}", line.toString());
        Thread.sleep(LOG_PAUSE_MS);
      }
    } catch (IOException | InterruptedException fault) {
      LOG.debug("the child's log has ended", fault);
    }
  }
}
