"""A series of offers for a person: the upshot, then what each node got."""

from collections import Counter
from collections.abc import Sequence

from giveway import Cluster, Resource
from giveway_cli._commands.place._offers import Offer, Placed
from giveway_cli._output.page import Page
from giveway_cli._text import amounts, counted

MAX_OFFERS = 20
LOCALITIES = {"node": ", on a node that it prefers", "rack": ", in a rack that it prefers", "any": ""}


def show_offers(cluster: Cluster, offers: Sequence[Offer], *, show_all: bool) -> None:
    """`cluster` is as the last offer left it."""
    page = Page(show_all=show_all)
    page.paragraph(_upshot(cluster, offers), style="bold")
    eventful_first = sorted(range(len(offers)), key=lambda turn: not _eventful(offers[turn]))
    shown = sorted(page.fold(eventful_first, MAX_OFFERS))
    if shown:
        page.blank()
    for turn in shown:
        _add_offer(page, cluster, turn + 1, offers[turn])
    if page.folded:
        page.paragraph(
            f"and {counted(len(offers) - len(shown), 'more offer')}; --all shows them.", style="dim"
        )
    page.show()


def _upshot(cluster: Cluster, offers: Sequence[Offer]) -> str:
    placed = [each for offer in offers for each in offer.placed]
    upshot = "Nothing would start."
    if started := [each for each in placed if not each.reserved]:
        apps = counted(len({each.app for each in started}), "app")
        total = amounts(Resource.sum(each.size for each in started))
        upshot = f"{counted(len(started), 'container')} of {apps} would start: {total}."
    if reserved := len(placed) - len(started):
        upshot += f" {counted(reserved, 'reservation')} would be made."
    if waiting := len(cluster.asking):
        upshot += f" {counted(waiting, 'app')} would still wait."
    return upshot


def _eventful(offer: Offer) -> bool:
    return bool(offer.placed or offer.unreserved)


def _add_offer(page: Page, cluster: Cluster, turn: int, offer: Offer) -> None:
    title = f"{turn}. {offer.node}, with {amounts(offer.free.positive())} free"
    if not _eventful(offer):
        page.paragraph(f"{title}: nothing placed", hang=4, style="dim")
        return
    page.paragraph(title, hang=4)
    for reservation in offer.unreserved:
        page.paragraph(f"the reservation of {reservation.app} ends", indent=2, hang=2, style="yellow")
    for placed, count in Counter(offer.placed).items():
        style = "yellow" if placed.reserved else "green"
        page.paragraph(_sentence(cluster, placed, count), indent=2, hang=2, style=style)


def _sentence(cluster: Cluster, placed: Placed, count: int) -> str:
    deed = f"{'reserves room for' if placed.reserved else 'starts'} {counted(count, 'container')}"
    app = f"{placed.app} in {cluster.apps[placed.app].queue}"
    return f"{app} {deed} of {amounts(placed.size)}{LOCALITIES[placed.locality]}"
