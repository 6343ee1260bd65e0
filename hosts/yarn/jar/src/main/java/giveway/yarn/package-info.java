/**
 * Lets {@code giveway yarn serve} decide who is preempted in a ResourceManager.
 *
 * <pre>
 * GivewayPolicy   what Hadoop loads; the only public class
 * Bridge          one round, and what happens when it fails; start here
 * Conversation    what one child has been told, and whether its answer makes sense
 * Child           the process, with its limits of time and size
 * ConfReader      the configuration that the scheduler has in force
 * ClusterReader   its nodes and containers, as a View
 * AppReader       its apps and their requests
 * Sizes           its resources as amounts
 * Holds           keeping other apps off a node
 * Victims         warning and killing
 * Lines           what is said, as records
 * Settings        the keys that begin with "giveway."
 * </pre>
 */
package giveway.yarn;
