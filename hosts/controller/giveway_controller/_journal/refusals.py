"""What a host's `fits` and `rule` refused in a round: noted while it runs, and repeated from its line."""

from collections.abc import Callable, Iterable, Iterator, Mapping

from giveway import App, Container, InputError, Node, Reason, Request
from giveway.plugin import Rule, Taken
from giveway_controller._journal.lines import Line

Fits = Callable[[App, Request, Node], Reason | None]
_Chain = tuple[int, str]
"""The number of a chain of taken containers, and one more. Chains count from 1; 0 is the empty one."""


class Refusals:
    """Stands between the engine and a host's `fits` and `rule`, and notes what they refuse.

    Make one for each call of the engine, give that call this `fits` and `rule`, and pass it to the journal.
    """

    def __init__(self, fits: Fits | None = None, rule: Rule | None = None) -> None:
        self._fits, self._rule = fits, rule
        self._unfit: dict[tuple[str, str, str], tuple[Reason, list[str]]] = {}
        self._vetoed: dict[str, tuple[Reason, list[int]]] = {}
        # A rule's answer depends on who is taken already. Those sets begin alike, so they share their chains.
        self._numbers: dict[_Chain, int] = {}
        self._chains: list[tuple[int, Container]] = []
        # Once a cap is reached, every container is refused with the same set taken.
        self._last_taken: tuple[Container, ...] = ()
        self._last_number = 0

    @property
    def fits(self) -> Fits | None:
        """The host's `fits`, for the engine."""
        fits = self._fits
        if fits is None:
            return None

        def noting(app: App, request: Request, node: Node) -> Reason | None:
            refusal = fits(app, request, node)
            if isinstance(refusal, Reason):
                self._unfit.setdefault((app.id, request.id, refusal.code), (refusal, []))[1].append(node.id)
            return refusal

        return noting

    @property
    def rule(self) -> Rule | None:
        """The host's `rule`, for the engine."""
        rule = self._rule
        if rule is None:
            return None

        def noting(container: Container, taken: Taken) -> Reason | None:
            refusal = rule(container, taken)
            if isinstance(refusal, Reason):
                chains = self._vetoed.setdefault(container.id, (refusal, []))[1]
                members = tuple(taken)
                if members == self._last_taken:
                    if self._last_number not in chains[-1:]:
                        chains.append(self._last_number)
                # A rule that refuses goes on refusing as more are taken, so a larger set adds nothing.
                elif not (chains and _is_within(self._chains, chains[-1], taken)):
                    self._last_taken, self._last_number = members, self._number_of(members)
                    chains.append(self._last_number)
            return refusal

        return noting

    def _number_of(self, taken: Iterable[Container]) -> int:
        number = 0
        for container in taken:
            after = number
            number = self._numbers.setdefault((after, container.id), len(self._chains) + 1)
            if number > len(self._chains):
                self._chains.append((after, container))
        return number

    def _to_plain(self) -> dict[str, list[Line]]:
        """Return the fields of a round's line that hold the refusals."""
        fields: dict[str, list[Line]] = {}
        if self._fits is not None:
            fields["fits"] = [
                {"app": app, "request": request, "nodes": nodes, "code": code, "reason": str(reason)}
                for (app, request, code), (reason, nodes) in self._unfit.items()
            ]
        if self._rule is not None:
            fields["rule"] = [
                {"id": name, "taken": sorted(set(chains)), "code": reason.code, "reason": str(reason)}
                for name, (reason, chains) in self._vetoed.items()
            ]
            fields["taken"] = [{"id": container.id, "after": after} for after, container in self._chains]
        return fields


def _is_within(chains: list[tuple[int, Container]], number: int, taken: Taken) -> bool:
    return all(container in taken for container in _members(chains, number))


def _members(chains: list[tuple[int, Container]], number: int) -> Iterator[Container]:
    while number:
        number, container = chains[number - 1]
        yield container


def fits_of(line: Line) -> Fits | None:
    """Return a `fits` that refuses what the host's did in a round."""
    if "fits" not in line:
        return None
    refusals: dict[tuple[str, str, str], Reason] = {}
    for each in line["fits"]:
        reason = Reason(each["code"], each["reason"])
        refusals.update(((each["app"], each["request"], node), reason) for node in each["nodes"])
    return lambda app, request, node: refusals.get((app.id, request.id, node.id))


def rule_of(line: Line, containers: Mapping[str, Container]) -> Rule | None:
    """Return a `rule` that refuses what the host's did in a round."""
    if "rule" not in line:
        return None
    chains: list[tuple[int, Container]] = []
    for each in line.get("taken", ()):
        if not 0 <= each["after"] <= len(chains):
            raise InputError("it does not follow an earlier one", f"taken[{len(chains)}]")
        # `step` takes containers that it has only just started, and that are known by their ids alone.
        chains.append((each["after"], containers.get(each["id"]) or Container(each["id"], "", "", {})))
    vetoed = {each["id"]: (Reason(each["code"], each["reason"]), each["taken"]) for each in line["rule"]}
    if any(not 0 <= number <= len(chains) for _, numbers in vetoed.values() for number in numbers):
        raise InputError("it names a set that is not in `taken`", "rule")

    def rule(container: Container, taken: Taken) -> Reason | None:
        reason, numbers = vetoed.get(container.id, (None, ()))
        return reason if any(_is_within(chains, number, taken) for number in numbers) else None

    return rule
