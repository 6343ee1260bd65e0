"""The text that `giveway place` prints."""

from collections import Counter
from collections.abc import Sequence

from giveway import Cluster, Resource
from giveway_cli._commands.place._offers import Offer, Placed
from giveway_cli._output.page import Page
from giveway_cli._text import amounts, counted

MAX_OFFERS = 20
LOCALITIES = {"node": ", on a node that it prefers", "rack": ", in a rack that it prefers", "any": ""}


def show_offers(cluster: Cluster, offers: Sequence[Offer], *, show_all: bool) -> None:
    """Print a summary, and then what each node got. `cluster` is as the last offer left it."""
    page = Page(show_all=show_all)
    page.paragraph(_summary(cluster, offers), style="bold")
    changed_first = sorted(range(len(offers)), key=lambda turn: not _changed_something(offers[turn]))
    shown = sorted(page.fold(changed_first, MAX_OFFERS))
    if shown:
        page.blank()
    for turn in shown:
        _add_offer(page, cluster, turn + 1, offers[turn])
    if page.folded:
        page.paragraph(
            f"and {counted(len(offers) - len(shown), 'more offer')}; --all shows them.", style="dim"
        )
    page.show()


def _summary(cluster: Cluster, offers: Sequence[Offer]) -> str:
    placed = [each for offer in offers for each in offer.placed]
    summary = "Nothing would start."
    if started := [each for each in placed if not each.reserved]:
        apps = counted(len({each.app for each in started}), "app")
        total = amounts(Resource.sum(each.size for each in started))
        summary = f"{counted(len(started), 'container')} of {apps} would start: {total}."
    if reserved := len(placed) - len(started):
        summary += f" {counted(reserved, 'reservation')} would be made."
    if waiting := len(cluster.asking):
        summary += f" {counted(waiting, 'app')} would still wait."
    return summary


def _changed_something(offer: Offer) -> bool:
    return bool(offer.placed or offer.unreserved)


def _add_offer(page: Page, cluster: Cluster, turn: int, offer: Offer) -> None:
    title = f"{turn}. {offer.node}, with {amounts(offer.free.positive())} free"
    if not _changed_something(offer):
        page.paragraph(f"{title}: nothing placed", hang=4, style="dim")
        return
    page.paragraph(title, hang=4)
    for reservation in offer.unreserved:
        page.paragraph(f"the reservation of {reservation.app} ends", indent=2, hang=2, style="yellow")
    for placed, count in Counter(offer.placed).items():
        style = "yellow" if placed.reserved else "green"
        page.paragraph(_describe_placed(cluster, placed, count), indent=2, hang=2, style=style)
        if placed.reason:
            page.paragraph(str(placed.reason), indent=4)


def _describe_placed(cluster: Cluster, placed: Placed, count: int) -> str:
    action = f"{'reserves room for' if placed.reserved else 'starts'} {counted(count, 'container')}"
    app = f"{placed.app} in {cluster.apps[placed.app].queue}"
    return f"{app} {action} of {amounts(placed.size)}{LOCALITIES[placed.locality]}"
