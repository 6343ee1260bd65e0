import java.util.regex.Pattern;

/** The only keys that reach a ResourceManager. None of them names a host, a file or a script. */
final class AllowedKeys {
  static final Pattern OF_SCHEDULING = Pattern.compile(String.join("|",
      "yarn\\.scheduler\\.capacity\\.(?!mapping-rule-json-file).*",
      "yarn\\.scheduler\\.fair\\.(?!allocation\\.file).*",
      "yarn\\.scheduler\\.(minimum|maximum|increment)-allocation-.*",
      "yarn\\.resourcemanager\\.scheduler\\.(class|monitor\\..*)",
      "yarn\\.resourcemanager\\.monitor\\.capacity\\..*",
      "yarn\\.resource-types.*",
      "yarn\\.cluster\\.max-application-priority"));
  /** Also those that decide what the REST API shows to whom. */
  static final Pattern WITH_ACLS = Pattern.compile(OF_SCHEDULING + "|yarn\\.(acl\\.enable|admin\\.acl)");
}
