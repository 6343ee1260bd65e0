"""What an engine tells of itself, and its copies."""

import copy
import pickle

import attrs
import pytest

from core_support import QUEUES, busy, owes, plugin
from giveway import Engine, Reason, Setting
from giveway.plugin import Waiting, hookimpl, setting


@attrs.frozen(eq=False)
class Says:
    word: str = setting("nothing", "The code of each waiting app's reason.", scope="subtree")

    @hookimpl
    def giveway_claims(self, round):
        for app in round.cluster.asking.values():
            yield Waiting(app.id, Reason(round.queues.options(self, app.queue).word, "so it says"))


def test_an_engine_tells_its_timings_and_plugins():
    says = Says()
    usual, other = Engine({"says": says}), Engine({"says": says}, grace=1, hold=2, patience=3)
    assert (usual.grace, usual.hold, usual.patience) == (15, 60, 60)
    assert (other.grace, other.hold, other.patience) == (1, 2, 3)
    assert usual.plugins == {"says": says}


@pytest.mark.parametrize("copied", [copy.copy, copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it))])
def test_a_copy_keeps_the_settings_of_each_queue(copied):
    engine = Engine({"says": Says()}, queues={**QUEUES, "root.a": {"says": {"word": "mine"}}}, grace=7)
    engine.decide(busy(), 0)
    twin = copied(engine)
    assert twin.to_plain() == engine.to_plain()
    assert [row.reason.code for row in twin.decide(busy(), 0).waiting] == ["mine"]


def test_needs_are_those_of_all_plugins():
    reserves = Reason("reservations", "it reserves", settings=(Setting("reserve", "a"),))
    plugins = {"owes": owes(), "a": plugin(needs=lambda: [reserves]), "b": plugin(needs=lambda: None)}
    assert Engine(plugins).needs() == (reserves,)


def test_only_the_first_selector_can_ignore_nodes():
    blind = plugin(select=lambda: (), needs=lambda: [Reason("ignores-nodes", "it looks at none")])
    other = plugin(select=lambda: ())
    assert len(Engine({"owes": owes(), "blind": blind, "other": other}).needs()) == 1
    assert Engine({"owes": owes(), "other": other, "blind": blind}).needs() == ()


@pytest.mark.parametrize("hook", ["place", "quotas"])
def test_a_hook_that_is_never_called_gives_a_warning(hook):
    with pytest.warns(UserWarning, match=f"'guard' has giveway_{hook}, which is never called"):
        Engine({"owes": owes(), "guard": plugin(guard=lambda: None, **{hook: lambda: None})})


def test_a_field_without_a_plain_form_is_left_out_of_the_policy_file():
    @attrs.frozen(eq=False)
    class Logs(Says):
        log: object = None

    assert Engine({"logs": Logs("word", print)}).to_plain()["plugins"] == {"logs": {"word": "word"}}
