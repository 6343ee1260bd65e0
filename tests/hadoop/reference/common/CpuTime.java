import java.lang.management.ManagementFactory;

/** Times work by the CPU time of the calling thread. */
final class CpuTime {
  private CpuTime() {}

  /** In milliseconds, to the microsecond. */
  static double millis(Runnable work) {
    var threads = ManagementFactory.getThreadMXBean();
    long start = threads.getCurrentThreadCpuTime();
    work.run();
    return (threads.getCurrentThreadCpuTime() - start) / 1000 / 1e3;
  }
}
