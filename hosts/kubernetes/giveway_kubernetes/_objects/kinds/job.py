"""A Job, as in Kubernetes 1.34. Its pods are a gang only if an annotation says so."""

from giveway_kubernetes._objects.keys import Json
from giveway_kubernetes._objects.kinds import kueue
from giveway_kubernetes._objects.workloads import Kind, Part, count_in, owner_of

PART = "jobset.sigs.k8s.io/replicatedjob-name"
_ENDS = ("Complete", "Failed", "SuccessCriteriaMet", "FailureTarget")
_BACKOFF_LIMIT = 6


def pods_at_once(spec: Json, finished: int = 0) -> int:
    """Return how many pods a Job runs side by side, once so many have finished for good."""
    parallelism = count_in(spec.get("parallelism"), 1)
    if spec.get("completions") is None:
        return parallelism
    return max(min(parallelism, spec["completions"] - finished), 0)


def _wanted(spec: Json, status: Json) -> int:
    if any(each["type"] in _ENDS and each["status"] == "True" for each in status.get("conditions", ())):
        return 0
    if _is_winding_down(spec, status):
        return count_in(status.get("active"))
    return pods_at_once(spec, status.get("succeeded", 0) + _count_indexes(status.get("failedIndexes", "")))


def _is_winding_down(spec: Json, status: Json) -> bool:
    """Say whether a Job is a work queue that has had a success, after which it makes no more pods."""
    return bool(status.get("succeeded")) and spec.get("completions") is None


def _count_indexes(text: str) -> int:
    """Count the indexes in a list such as `1,3-5`."""
    spans = (span.split("-") for span in text.split(",") if span)
    return sum(int(span[-1]) - int(span[0]) + 1 for span in spans)


def _outlives_an_eviction(spec: Json, status: Json) -> bool:
    """Say whether a Job is sure to make a new pod, and not to fail, if one is evicted."""
    if _is_winding_down(spec, status):
        return False
    if rules := spec.get("podFailurePolicy", {}).get("rules"):
        # The first rule that matches counts, and one on exit codes might.
        on_disruption = any(
            each["type"] == "DisruptionTarget" for each in rules[0].get("onPodConditions", ())
        )
        return on_disruption and rules[0]["action"] == "Ignore"
    has_retries = status.get("failed", 0) < spec.get("backoffLimit", _BACKOFF_LIMIT)
    return has_retries and "backoffLimitPerIndex" not in spec


def _details(job: Json) -> Json:
    metadata, spec, status = job["metadata"], job["spec"], job["status"]
    owner = owner_of(metadata)
    return {
        "part": metadata.get("labels", {}).get(PART, ""),
        "parts": (Part("", _wanted(spec, status)),),
        "duration": spec.get("activeDeadlineSeconds"),
        "has_successes": bool(status.get("succeeded")),
        "replaces_pods": _outlives_an_eviction(spec, status),
        # Any other owner may set `suspend` back, and any other controller may ignore it.
        "can_be_suspended": (owner is None or owner.kind == "CronJob")
        and not kueue.suspends(metadata)
        and spec.get("managedBy") in (None, "kubernetes.io/job-controller"),
    }


JOB = Kind("batch/v1", "Job", _details)
