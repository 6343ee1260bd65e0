"""The readers' errors and warnings as findings, each with a remedy."""

import difflib
import re

from giveway import InputError
from giveway_yarn._check._finding import Finding, Kind, found
from giveway_yarn._fair._tree import OTHERS_AT_THE_TOP, OTHERS_IN_A_QUEUE
from giveway_yarn._fair._values import AT_THE_TOP, IN_A_QUEUE

REFUSAL = "Hadoop would refuse"
SKIPPED_ELEMENT = "no such element here"

_OUR_LIMIT = re.compile(
    r"the answer (gives|ignores|takes)|read in its place|is taken to be|every created leaf|giveway"
)
_OWN_REMEDY = re.compile(r"; ((?:add|copy|for never|give|move|nest|remove|save|use|write)\b.*)")
_REMEDIES = {
    "neither true nor false": "write true or false",
    "only in yarn-site.xml": "move it to yarn-site.xml",
    "drf cannot stand below fair": "give every queue above it the schedulingPolicy drf",
    "policy cannot be fifo": "give the parent the schedulingPolicy fair or drf",
    "percentage here for no minimum": "write an amount, such as 4096 mb, 4 vcores",
    "not the full name of a leaf": "end the key with a leaf's full name, from root",
    "no such file|cannot be read": "put the file there, readable",
    "there are no queues": "list the top-level queues here, with commas",
    "cannot be the default": "write fair or drf, and set fifo in the leaves",
    "but the answer is for": "name this file's scheduler here",
    "not well-formed": "mend the XML at this line",
    "not for a parent": "move it to the leaves",
    "is empty": "give it a value, or remove it",
    "a parent takes": "write utilization or priority-utilization, or move it to the leaves",
    "no access to": "add the label to that queue's accessible-node-labels, or take it out here",
    "no leaf queue": "declare that queue, or remove the mapping",
    "above the .*maximum": "lower it, or raise the maximum",
    "add up|sum": "change the children's capacities until they fit their parent",
    "can never be reached": 'move this rule to the end, or give it create="false"',
    "last rule must": "end with the rule default or reject",
    "no file sets the variable": "set the variable, or write its value here",
    "is not a (whole )?number": "write a plain number",
    "full name is": "write the full name",
    "third resource type": "switch to the DominantResourceCalculator",
    "it does not know|knows no unit": "declare the type in yarn.resource-types; write units as Mi or Gi",
}


def of_error(error: InputError) -> Finding:
    return _finding("refused", error.place, error.cause)


def of_warning(warning: str) -> Finding | None:
    """None if it is about a limit of giveway, and so no fault of the configuration."""
    place, _, remark = warning.removesuffix(".").partition(": ")
    if REFUSAL in remark:
        return _finding("refused", place, remark)
    return None if _OUR_LIMIT.search(remark) else _finding("ignored", place, remark)


def _finding(kind: Kind, place: str, remark: str) -> Finding:
    if own := _OWN_REMEDY.search(remark):
        return found(kind, place, remark[: own.start()], own[1])
    if SKIPPED_ELEMENT in remark:
        return found(kind, place, remark, _place_for(place.rpartition(", ")[2]))
    remedies = (remedy for pattern, remedy in _REMEDIES.items() if re.search(pattern, remark))
    return found(kind, place, remark, next(remedies, "correct it, or remove it to get the default"))


def _place_for(tag: str) -> str:
    in_a_queue = [*IN_A_QUEUE, *OTHERS_IN_A_QUEUE, "maxContainerAllocation", "reservation", "queue"]
    at_the_top = [*AT_THE_TOP, *OTHERS_AT_THE_TOP, "user", "queuePlacementPolicy"]
    if tag in in_a_queue:
        return "move it into a <queue>"
    if tag in at_the_top:
        return "move it right under <allocations>"
    known = {name.lower(): name for name in in_a_queue + at_the_top}
    matches = difflib.get_close_matches(tag.lower(), known, n=1, cutoff=0.85)
    return f"write <{known[matches[0]]}>" if matches else "remove it"
