"""The deadline of a pick that costs more than `price`."""

from giveway import App
from leastloss_support import NOW, engine, full, running


def test_an_app_that_stops_asking_begins_a_new_deadline_when_it_asks_again():
    costly, cluster = engine(price=1, deadline=100), full(running("old", 9000))
    needy, first = cluster.apps["needy"], costly.decide(cluster, NOW)
    assert first.wake == NOW + 100
    cluster.put(App("needy", needy.queue))
    cluster.put(App("other", needy.queue, needy.requests))
    state = costly.decide(cluster, NOW + 50, first.state).state
    cluster.put(needy)
    again = costly.decide(cluster, NOW + 100, state)
    assert (again.victims, again.wake) == ((), NOW + 200)
