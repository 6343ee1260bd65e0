"""Faults in `queuePlacementPolicy`. The state names each app's queue, so each is only a warning."""

from giveway_yarn._common.text import quoted
from giveway_yarn._files.elements import FILL_IT, Element

NESTED = "nestedUserQueue"
CREATING = ("user", "primaryGroup", "default", NESTED)
KNOWN = (*CREATING, "reject", "specified", "secondaryGroupExistingQueue")


def check_placement_rules(policy: Element) -> None:
    """Remark on the first rule that would make Hadoop refuse to start."""
    if not policy.chunks and not policy.children:
        policy.note_refused("the element is empty", FILL_IT)
    rules = _rules_in(policy)
    for rule in rules:
        parents = _rules_in(rule)[-1:] if _name(rule) == NESTED else []
        for each in (rule, *parents):
            if _name(each) not in KNOWN:
                each.note_refused(f"there is no rule {quoted(_name(each))}")
                return
        if _name(rule) == NESTED and not parents:
            rule.note_refused(f"{NESTED} needs a rule inside it")
            return
        if parents and _name(parents[0]) in ("reject", "user", NESTED):
            rule.note_refused(f"the rule {_name(parents[0])} cannot stand inside {NESTED}")
            return
        final = all(map(_is_final, (rule, *parents)))
        if final and rule is not rules[-1]:
            rule.note_refused(
                "this rule settles every app, so those after it can never be reached",
                'move this rule to the end, or give it create="false"',
            )
            return
        if not final and rule is rules[-1]:
            rule.note_refused(
                "the last rule must settle every app, and this one may not",
                "end with the rule default or reject",
            )


def _rules_in(element: Element) -> list[Element]:
    return [child for child in element.children if child.tag == "rule"]


def _name(rule: Element) -> str:
    return rule.attributes.get("name", "")


def _is_final(rule: Element) -> bool:
    """Say whether a rule places or rejects every app that reaches it."""
    creates = (rule.attributes.get("create") or "true").lower() == "true"
    return _name(rule) == "reject" or (_name(rule) in CREATING and creates)
