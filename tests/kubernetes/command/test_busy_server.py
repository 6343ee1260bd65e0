"""Throttling, dropped connections and watches that end at once."""

import threading

import pytest

from giveway_kubernetes import Access, ApiError, Options, release, run
from kube_server import DROP, kubeconfig, listing, read, refused

GATED = {
    "metadata": {
        "name": "a",
        "namespace": "team-a",
        "uid": "a",
        "resourceVersion": "1",
        "creationTimestamp": "2026-01-01T00:00:00Z",
    },
    "spec": {
        "containers": [],
        "terminationGracePeriodSeconds": 30,
        "schedulingGates": [{"name": "giveway/admission"}],
    },
    "status": {"phase": "Pending"},
}


def at_first(*answers):
    left = iter(answers)
    return lambda _: next(left, listing())


@pytest.mark.parametrize("answer", [refused(429, Retry_After="0"), refused(503, Retry_After="0"), DROP])
def test_a_read_is_repeated(serve, tmp_path, answer):
    server = serve(at_first(answer))
    read(kubeconfig(tmp_path / "config", server.url))
    assert server.requests[0].path == server.requests[1].path


@pytest.mark.parametrize(
    ("answer", "requests"),
    [(refused(429, Retry_After="0"), 11), (refused(429), 1), (refused(403, Retry_After="0"), 1)],
)
def test_only_when_asked_and_not_for_ever(serve, tmp_path, answer, requests):
    server = serve(lambda _: answer)
    with pytest.raises(ApiError) as caught:
        read(kubeconfig(tmp_path / "config", server.url))
    assert (caught.value.status, len(server.requests)) == (answer[0], requests)


@pytest.mark.parametrize(("first", "writes"), [(refused(429, Retry_After="0"), 2), (DROP, 1)])
def test_release_repeats_a_write_only_if_it_surely_failed(serve, tmp_path, first, writes):
    answers = iter([first, (200, GATED, {})])

    def answer(request):
        if request.command == "PATCH":
            return next(answers)
        return listing(GATED) if request.collection == "pods" else listing()

    server = serve(answer)
    [(_, refusal)] = release(Access(kubeconfig=kubeconfig(tmp_path / "config", server.url)))
    assert sum(request.command == "PATCH" for request in server.requests) == writes
    assert (refusal is None) == (writes == 2)


def test_a_list_that_expires_is_read_whole(serve, tmp_path):
    server = serve(at_first(listing(GATED, **{"continue": "a&b"}), refused(410)))
    capture = read(kubeconfig(tmp_path / "config", server.url))
    assert [each.query for each in server.requests[1:3]] == [{"limit": "500", "continue": "a&b"}, {}]
    assert not capture.snapshot.cluster.apps


@pytest.mark.parametrize(
    ("answer", "is_listed_again"),
    [
        ((200, None, {}), True),
        (refused(429, Retry_After="1"), False),
        ((200, {"type": "ERROR", "object": {"code": 429}}, {}), False),
    ],
)
def test_what_follows_a_watch_that_ends_at_once(serve, tmp_path, answer, is_listed_again):
    stop, calls = threading.Event(), []

    def respond(request):
        is_watch = "watch" in request.query
        if request.collection == "pods" and request.query.get("limit") != "1":
            calls.append("watch" if is_watch else "list")
            # On a busy machine a watch may last too long to count as ending at once, so more are allowed.
            if calls.count("list") == 2 or len(calls) == (20 if is_listed_again else 3):
                stop.set()
        return answer if is_watch else listing()

    access = Access(kubeconfig=kubeconfig(tmp_path / "config", serve(respond).url))
    policy = {"plugins": {"capacity": {}}, "queues": {"root.a": {}}}
    run(access, Options(namespaces={"a": "root.a"}, listen=("127.0.0.1", 0)), lambda: policy, stop)
    assert (calls[:2], "list" in calls[2:]) == (["list", "watch"], is_listed_again)
