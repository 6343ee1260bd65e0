"""Who starts, is starved, gives way or still waits, with the reason and the settings behind it."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

from giveway import Cluster, Resource, Snapshot, Start, Victim
from giveway.plugin import Owed, Waiting
from giveway_cli._inputs.policy import Policy
from giveway_cli._output.page import Page
from giveway_cli._output.settings import add_settings
from giveway_cli._text import amounts, counted, seconds

T = TypeVar("T")

MAX_APPS = 5
MAX_REASONS = 2
MAX_NAMES = 4


def add_starts(page: Page, cluster: Cluster, policy: Policy, starts: Sequence[Start]) -> None:
    """Add the starts by app. Those on lent room come first, as only they have a reason."""
    if not starts:
        return
    page.heading("Starting")
    alike = _groups(starts, lambda start: (start.app, start.reserve, start.reason))
    alike.sort(key=lambda group: group[0].reason is None)
    shown = page.fold(alike, MAX_APPS)
    for group in shown:
        first, places = group[0], [place for start in group for place in start.places]
        action = "reserves room for" if first.reserve else "starts"
        containers = counted(sum(place.count for place in places), "container")
        nodes = page.join_folded(list(dict.fromkeys(place.node for place in places)), MAX_NAMES)
        size = amounts(Resource.sum(place.request.size * place.count for place in places))
        title = f"{first.app} in {cluster.apps[first.app].queue} {action} {containers} on {nodes}: {size}"
        page.paragraph(title, indent=2, hang=4, style="yellow" if first.reserve else "green")
        if first.reason:
            page.paragraph(str(first.reason), indent=4)
            add_settings(page, policy, first.reason.settings, indent=4)
    if rest := [start for group in alike[len(shown) :] for start in group]:
        count = sum(place.count for start in rest for place in start.places)
        apps = counted(len({start.app for start in rest}), "app")
        page.paragraph(f"and {counted(count, 'more container')} of {apps}", indent=2, style="dim")


def add_starved(page: Page, cluster: Cluster, owed: Sequence[Owed]) -> None:
    """Add the apps that are owed something, the largest amount first."""
    if not owed:
        return
    page.heading("Starved")
    total = Resource.sum(cluster.partitions.values())
    ranking = sorted(owed, key=lambda row: -row.amount.dominant_share(total))
    shown = page.fold(ranking, MAX_APPS)
    for row in shown:
        page.paragraph(
            f"{row.app} in {cluster.apps[row.app].queue} is owed {amounts(row.amount)}", indent=2, hang=4
        )
    if rest := ranking[len(shown) :]:
        sum_owed = amounts(Resource.sum(row.amount for row in rest))
        page.paragraph(
            f"and {counted(len(rest), 'more app')}, owed {sum_owed}", indent=2, hang=4, style="dim"
        )


def add_victims(page: Page, snapshot: Snapshot, policy: Policy, victims: Sequence[Victim]) -> None:
    """Add the victims by app. Those with the same status and reason are listed together."""
    if not victims:
        return
    page.heading("Giving way")
    by_app = _groups(victims, lambda victim: victim.container.app)
    shown = page.fold(by_app, MAX_APPS)
    for of_app in shown:
        app = snapshot.cluster.apps[of_app[0].container.app]
        lost = Resource.sum(victim.container.size for victim in of_app)
        title = f"{app.id} in {app.queue} loses {counted(len(of_app), 'container')}: {amounts(lost)}"
        page.paragraph(title, indent=2, hang=4, style="red")
        alike = _groups(of_app, lambda victim: (_status(victim, snapshot.now), str(victim.reason)))
        listed = page.fold(alike, MAX_REASONS)
        for group in listed:
            ids = page.join_folded([victim.container.id for victim in group], MAX_NAMES)
            page.paragraph(f"{ids}: {_status(group[0], snapshot.now)}", indent=4, hang=2)
            page.paragraph(str(group[0].reason), indent=4)
        if rest := alike[len(listed) :]:
            page.paragraph(f"and {counted(sum(map(len, rest)), 'more container')}", indent=4, style="dim")
    if rest := by_app[len(shown) :]:
        more = f"and {counted(sum(map(len, rest)), 'container')} of {counted(len(rest), 'more app')}"
        page.paragraph(more, indent=2, style="dim")
    general = (setting for victim in victims for setting in victim.reason.settings if setting.queue is None)
    add_settings(page, policy, dict.fromkeys(general), indent=2)


def add_waiting(page: Page, cluster: Cluster, policy: Policy, waiting: Sequence[Waiting]) -> None:
    """Add the waiting apps. Those of one queue with the same reason are listed together."""
    if not waiting:
        return
    page.heading("Still waiting")
    # Folding within each code keeps a rare cause from being buried under a common one.
    for of_code in _groups(waiting, lambda row: row.reason.code):
        alike = _groups(of_code, lambda row: (cluster.apps[row.app].queue, str(row.reason)))
        listed = page.fold(alike, MAX_REASONS)
        for group in listed:
            apps, reason = page.join_folded([row.app for row in group], MAX_NAMES), group[0].reason
            page.paragraph(f"{apps} in {cluster.apps[group[0].app].queue}", indent=2, hang=4, style="yellow")
            page.paragraph(str(reason), indent=4)
            add_settings(page, policy, reason.settings, indent=4)
        if rest := alike[len(listed) :]:
            more = counted(sum(map(len, rest)), "more app")
            page.paragraph(f"and {more} for the same cause ({of_code[0].reason.code})", indent=2, style="dim")


def _status(victim: Victim, now: float) -> str:
    """Say what happens to a victim, when, and for whom."""
    if victim.container.reserved:
        status = "reservation cancelled"
    elif victim.phase == "kill":
        status = "to be killed now"
    elif victim.phase == "killable":
        status = "to be killed when the room is needed"
    else:
        status = f"warned, may be killed in {seconds(max(0, victim.kill_at - now))} s"
    return f"{status}, for {victim.claimant}" if victim.claimant else status


def _groups(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    """Group items by a key. The largest group comes first, and ties keep their order."""
    groups: dict[Hashable, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return sorted(groups.values(), key=len, reverse=True)
