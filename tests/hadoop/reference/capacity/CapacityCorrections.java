import static org.mockito.ArgumentMatchers.any;

import java.util.*;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.server.resourcemanager.monitor.capacity.*;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;
import org.apache.hadoop.yarn.util.resource.Resources;
import org.mockito.Mockito;

/**
 * Corrects a defect of docs/differences.md in Hadoop's own policy. If Hadoop then gives giveway's answer, that
 * defect was the whole difference.
 */
final class CapacityCorrections {
  private static final String CALCULATOR = "preemptableAmountCalculator";

  private CapacityCorrections() {}

  static void apply(ProportionalCapacityPreemptionPolicy policy, Set<String> defects) {
    List<PreemptionCandidatesSelector> passes = Internals.get(policy, "candidatesSelectionPolicies");
    for (PreemptionCandidatesSelector pass : passes) {
      boolean divides = pass instanceof FifoCandidatesSelector || pass instanceof ReservedContainerCandidatesSelector;
      if (divides && defects.contains("D2")) {
        Internals.set(pass, CALCULATOR, sharingOnlyWhatIsLeft(policy, Internals.get(pass, CALCULATOR)));
      }
    }
    if (defects.contains("D3")) {
      passes.replaceAll(pass -> pass instanceof ReservedContainerCandidatesSelector ? chargingOnlyPicks(pass) : pass);
    }
  }

  /** D2: queues with no guarantee are offered what the others have really left. */
  private static PreemptableResourceCalculator sharingOnlyWhatIsLeft(
      ProportionalCapacityPreemptionPolicy policy, PreemptableResourceCalculator original) {
    boolean forReservations = Internals.get(original, "isReservedPreemptionCandidatesSelector");
    boolean balancing = Internals.get(original, "allowQueuesBalanceAfterAllQueuesSatisfied");
    return new PreemptableResourceCalculator(policy, forReservations, balancing) {
      @Override protected void computeFixpointAllocation(
          Resource whole, Collection<TempQueuePerPartition> queues, Resource left, boolean equally) {
        super.computeFixpointAllocation(whole, queues, Resources.clone(left), equally);
        queues.forEach(queue -> Resources.subtractFrom(left, queue.getIdealAssigned()));
      }
    };
  }

  /** D3: later passes get back the budget that went on nodes where the reserved pass failed. */
  private static PreemptionCandidatesSelector chargingOnlyPicks(PreemptionCandidatesSelector original) {
    PreemptionCandidatesSelector corrected = Mockito.spy(original); // Its constructor is out of reach.
    Mockito.doAnswer(call -> {
      Resource budget = call.getArgument(2);
      var picks = original.selectCandidates(call.getArgument(0), call.getArgument(1), Resources.clone(budget));
      for (Set<RMContainer> ofApp : picks.values()) {
        ofApp.forEach(container -> Resources.subtractFrom(budget, container.getAllocatedResource()));
      }
      return picks;
    }).when(corrected).selectCandidates(any(), any(), any());
    return corrected;
  }
}
