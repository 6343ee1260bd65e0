import pytest

from giveway import InputError, Snapshot
from kube_objects import GATE, GPU, NOW, affinity, asking, at, capture, cluster, only, pod, term

NESTED = ["root.a.default", "root.a.vision", "root.ab", "root.b"]


def annotated(annotations, **more):
    return pod(metadata={"annotations": annotations}, **more)


def labelled(queue, name="p", **more):
    return pod(name, metadata={"labels": {"giveway/queue": queue}}, **more)


def test_an_owner_is_one_app_with_a_request_for_each_kind_of_pod():
    found = cluster(
        pod("runs", job="train", on="n1", age=900, priority=7),
        pod("one", job="train"),
        pod("two", job="train"),
        pod("large", job="train", containers=[asking({GPU: "4"})]),
        pod("picky", job="train", nodeSelector={"zone": "east"}),
    )
    app = only(found.apps)
    assert (app.id, app.queue, app.user, app.priority) == ("team-a/job/train", "root.a", "team-a", 7)
    assert app.submitted == NOW - 900
    assert sorted((each.size[GPU], each.count) for each in app.requests) == [(1, 1), (1, 2), (4, 1)]
    assert only(found.containers).id == "team-a/runs"


def test_a_request_keeps_its_id_while_its_pods_come_and_go():
    before = only(cluster(pod("large", job="j", containers=[asking({GPU: "4"})]), pod("one", job="j")).apps)
    after = only(cluster(pod("two", job="j")).apps)
    assert only(after.requests).id == before.requests[1].id != before.requests[0].id


def test_an_owner_in_another_namespace_is_another_app():
    found = cluster(pod(namespace="team-a", job="train"), pod(namespace="team-b", job="train"))
    assert {app.id: app.queue for app in found.apps.values()} == {
        "team-a/job/train": "root.a",
        "team-b/job/train": "root.b",
    }


@pytest.mark.parametrize("name", ["\x1b[2J", "x" * 5000, "a/b"])
def test_an_owner_that_cannot_exist_is_none(name):
    assert list(cluster(pod(job=name)).apps) == ["team-a/pod/p"]


def test_a_pod_asks_once_no_other_gate_is_left():
    assert not cluster(pod(schedulingGates=[GATE, {"name": "other"}])).asking
    assert cluster(pod(schedulingGates=[GATE])).asking
    assert cluster(pod(schedulingGates=[])).asking


@pytest.mark.parametrize(
    ("ago", "reason", "has_room"),
    [(90, "SchedulingGated", True), (1, "Unschedulable", True), (90, "Unschedulable", False)],
)
def test_a_granted_pod_has_its_room_until_kube_scheduler_has_turned_it_down(ago, reason, has_room):
    status = {"conditions": [{"type": "PodScheduled", "status": "False", "reason": reason}]}
    grant = {"giveway/node": "n1", "giveway/placed-at": at(ago)}
    found = cluster(annotated(grant, schedulingGates=[], status=status))
    assert (bool(found.containers), bool(found.asking)) == (has_room, not has_room)


def test_a_gated_pod_cannot_grant_itself_room():
    assert not cluster(annotated({"giveway/node": "n1", "giveway/placed-at": at(1)})).containers


def test_annotations_give_the_gang_the_restart_and_the_checkpoint():
    hints = {"giveway/gang": "4", "giveway/restart-seconds": " 120\n", "giveway/checkpointed-at": at(60)}
    found = cluster(annotated(hints, on="n1"))
    assert (only(found.apps).gang, only(found.apps).restart) == (4, 120)
    assert only(found.containers).checkpointed == NOW - 60


@pytest.mark.parametrize(
    ("claimed", "believed"), [("0001-01-01T00:00:00+14:00", NOW - 600), ("9999-12-31T23:59:59-12:00", NOW)]
)
def test_a_checkpoint_lies_between_the_start_and_now(claimed, believed):
    assert (
        only(cluster(annotated({"giveway/checkpointed-at": claimed}, on="n1")).containers).checkpointed
        == believed
    )


def test_a_gang_does_not_wait_for_members_that_have_succeeded():
    gang = {"annotations": {"giveway/gang": "3"}}
    left = [pod("runs", job="j", on="n1", metadata=gang), pod("again", job="j", metadata=gang)]
    assert only(cluster(*left).apps).gang == 3
    assert only(cluster(*left, pod("done", job="j", on="n1", status={"phase": "Succeeded"})).apps).gang == 2


@pytest.mark.parametrize("key", ["giveway/gang", "giveway/restart-seconds", "giveway/checkpointed-at"])
@pytest.mark.parametrize(
    "garbage", ["", "-1", "nan", "1e9", "9" * 9000, "²", "2026-01-31T12:00", "\x1b[2J\n"], ids=range(8)
)
def test_a_bad_annotation_is_ignored_with_a_warning(key, garbage):
    found = capture(annotated({key: garbage}, on="n1"))
    assert found.snapshot.to_plain() == capture(pod(on="n1")).snapshot.to_plain()
    warning = only(found.warnings)
    assert warning.startswith(f"pod team-a/p: the annotation {key} is ignored: expected ")
    assert warning.isprintable() and len(warning) < 200


def test_a_label_chooses_a_leaf_below_the_queue_of_its_namespace():
    found = capture(labelled("root.a.vision", "chooses"), pod("does-not"), queues=NESTED)
    assert {app.id: app.queue for app in found.snapshot.cluster.apps.values()} == {
        "team-a/pod/chooses": "root.a.vision",
        "team-a/pod/does-not": "root.a.default",
    }
    assert not found.warnings


@pytest.mark.parametrize(
    "queue", ["root.b", "root.ab", "root.a", "root", "root.a.gone", "root.a..x", "vision", ""]
)
def test_any_other_label_is_ignored_with_a_warning(queue):
    found = capture(labelled(queue, "one", job="j"), labelled(queue, "two", job="j"), queues=NESTED)
    assert only(found.snapshot.cluster.apps).queue == "root.a.default"
    assert f"{queue!r} is not a leaf queue within root.a" in only(found.warnings)


def test_labels_cannot_make_a_leaf_into_a_parent():
    wishes = ["root.a.x", "root.a.x.y", "root.a.default.z", "root.a" + ".d" * 40]
    found = cluster(
        *(labelled(queue, f"p{n}") for n, queue in enumerate(wishes)), queues=["root.a.**", "root.b"]
    )
    assert [found.apps[f"team-a/pod/p{n}"].queue for n in range(4)] == ["root.a.x", *["root.a.default"] * 3]


def test_without_a_policy_every_pod_is_in_the_queue_of_its_namespace():
    assert only(cluster(labelled("root.a.vision")).apps).queue == "root.a"


@pytest.mark.parametrize(
    ("namespaces", "message"),
    [
        ({"team-a": "root.a"}, "'team-a' needs the leaf 'root.a', or else 'root.a.default'"),
        ({"team-a": "root.gone"}, "'team-a' needs the leaf 'root.gone'"),
        ({"team-a": "root..b"}, "namespace team-a: no part of a queue's name may be empty"),
        ({"Team/A": "root.b"}, "'Team/A' cannot be the name of a namespace"),
    ],
)
def test_a_namespace_must_have_a_leaf(namespaces, message):
    with pytest.raises(InputError, match=message):
        capture(namespaces=namespaces, queues=["root.a.vision", "root.b"])


def test_a_capture_is_a_state_file():
    plain = capture(pod("runs", on="n1"), pod("waits", nodeSelector={"zone": "none"})).snapshot.to_plain()
    assert Snapshot.from_plain(plain).to_plain() == plain


def test_a_request_has_the_id_by_which_the_first_release_saved_its_holds():
    picky = pod(
        nodeSelector={"zone": "east"},
        affinity=affinity(term("rack", "In", "r1")),
        tolerations=[{"key": "spot"}],
    )
    assert only(only(cluster(picky).apps).requests).id == "588bb0f469ee"
