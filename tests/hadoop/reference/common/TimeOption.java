/** The only option of the two judges. */
final class TimeOption {
  private TimeOption() {}

  /** Returns the N of {@code --time N}, or 0 if there are no arguments. Ends the process for any others. */
  static int parse(String tool, String[] arguments) {
    if (arguments.length == 0) return 0;
    if (arguments.length != 2 || !arguments[0].equals("--time")) {
      System.err.println("usage: run " + tool + " [--time N] < cases.jsonl > answers.jsonl");
      System.exit(2);
    }
    return Integer.parseInt(arguments[1]);
  }
}
