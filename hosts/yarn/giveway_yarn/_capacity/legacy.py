"""Checks legacy queue mode's rules on how capacities fit together."""

import struct
from collections.abc import Collection, Iterable, Sequence

import attrs

from giveway import Resource
from giveway_yarn._capacity.amounts import Maximum, Minimum, Vector, Weight
from giveway_yarn._capacity.tree import WrittenQueue
from giveway_yarn._common.units import Percent
from giveway_yarn._files.properties import Properties

SUM_TOLERANCE = 0.0005
FIT_THE_SUM = "change the children's capacities until they fit their parent"


@attrs.define
class LegacyRules:
    """The checks. A tree that fails one has no clear meaning, so each raises an error."""

    properties: Properties
    dimensions: Sequence[str]  # those that the calculator compares
    _ceilings: dict[tuple[WrittenQueue | None, str], Resource] = attrs.field(factory=dict, init=False)

    def check(self, queues: Collection[WrittenQueue], *, legacy: bool) -> None:
        """Raise on the first fault. Parents must come before their children.

        The rules on absolute maxima hold with legacy mode off too.
        """
        for queue in queues:
            if legacy:
                self._check_partitions_agree(queue)
            for label in queue.shares:
                self._check_maximum(queue, label)
        for queue in queues:
            if legacy and queue.children:
                self._check_children(queue)

    def _check_partitions_agree(self, queue: WrittenQueue) -> None:
        absolute = isinstance(queue.share("").minimum, Resource)
        for label, share in queue.shares.items():
            if queue.parent and isinstance(share.minimum, Resource) != absolute:
                cause = f"{queue.path} must have an absolute capacity in all its partitions, or in none"
                raise self.properties.error(queue.key("capacity", label), cause)

    def _check_maximum(self, queue: WrittenQueue, label: str) -> None:
        minimum, maximum = _amounts(queue.share(label).minimum), _amounts(queue.share(label).maximum)
        ceiling = self._ceilings.get((queue.parent, label), Resource())
        if self._exceeds(maximum, ceiling):
            cause = f"the maximum ({maximum}) is larger than the parent's ({ceiling})"
            raise self.properties.error(queue.key("maximum-capacity", label), cause)
        if minimum and not maximum:
            maximum = ceiling
        if self._exceeds(minimum, maximum):
            cause = f"the capacity ({minimum}) is larger than the maximum ({maximum})"
            raise self.properties.error(queue.key("capacity", label), cause)
        self._ceilings[queue, label] = maximum

    def _check_children(self, parent: WrittenQueue) -> None:
        form = self._form(parent.children, parent.shares)
        own_form = self._form([parent], parent.shares if parent.parent else [""])
        if parent.parent and (form is Resource) != (own_form is Resource):
            cause = f"{parent.path} and its children must all have absolute capacities, or none of them"
            raise self.properties.error(parent.key("capacity"), cause)
        for label in parent.shares:
            if form is Resource:
                self._check_absolute_sum(parent, label)
            elif form is Percent:
                self._check_percent_sum(parent, label, parent_is_percent=own_form is Percent)

    def _form(self, siblings: Iterable[WrittenQueue], labels: Iterable[str]) -> type[Minimum]:
        """Return the form in which the siblings' capacities are written, or raise if they mix forms."""
        examples: dict[type[Minimum], str] = {}
        for queue in siblings:
            for label in queue.shares:
                minimum = queue.shares[label].minimum
                if label not in labels or minimum == Percent(0):
                    continue
                if isinstance(minimum, Resource):
                    examples.pop(Percent, None)  # Hadoop overlooks percentages before an absolute amount.
                examples.setdefault(type(minimum), queue.key("capacity", label))
        if len(examples) > 1:
            (form, key), (other_form, other_key), *_ = examples.items()
            cause = f"is {_NAMES[other_form]}, but {key} is {_NAMES[form]}; siblings must use one form"
            raise self.properties.error(other_key, cause)
        return next(iter(examples), Percent)

    def _check_absolute_sum(self, parent: WrittenQueue, label: str) -> None:
        own = _amounts(parent.share(label).minimum)
        total = Resource.sum(_amounts(child.share(label).minimum) for child in parent.children)
        if self._exceeds(total, own):
            cause = f"the children's capacities add up to more ({total}) than this ({own})"
            raise self.properties.error(parent.key("capacity", label), cause, FIT_THE_SUM)

    def _check_percent_sum(self, parent: WrittenQueue, label: str, *, parent_is_percent: bool) -> None:
        total = 0.0
        for child in parent.children:
            total = _f32(total + _fraction(child.share(label).minimum))
        whole, nothing = abs(1 - total) <= _f32(SUM_TOLERANCE), total <= _f32(SUM_TOLERANCE)
        own = _fraction(parent.share(label).minimum)
        strict = parent_is_percent and not self.properties.flag(parent.key("allow-zero-capacity-sum"))

        where = f" in the label {label!r}" if label else ""
        subject = f"the capacities of {parent.path}'s children{where}"
        if not whole and (not nothing or (strict and own > _f32(SUM_TOLERANCE))):
            cause = f"{subject} add up to {total * 100:.6g}, not 100"
            raise self.properties.error(parent.key("queues"), cause, FIT_THE_SUM)
        if whole and strict and not own:
            cause = f"is 0, so {subject} must add up to 0, not 100"
            raise self.properties.error(parent.key("capacity", label), cause, FIT_THE_SUM)

    def _exceeds(self, amounts: Resource, bound: Resource) -> bool:
        """Say whether amounts exceed a bound, as Hadoop compares them before it has nodes.

        Amounts that are larger in one dimension and smaller in another count as equal. Nothing exceeds an
        empty bound.
        """
        excess = [amounts[name] - bound[name] for name in self.dimensions]
        return bool(bound) and max(excess) > 0 and min(excess) >= 0


_NAMES = {Percent: "a percentage", Weight: "a weight", Resource: "an absolute amount"}


def _amounts(written: Minimum | Maximum) -> Resource:
    """Return the absolute amounts in a minimum or a maximum, or nothing if it is relative."""
    if isinstance(written, Vector) and not any(isinstance(part, Percent) for part in written.parts.values()):
        return written.amounts if written.amounts["memory"] else Resource()
    return written if isinstance(written, Resource) else Resource()


def _fraction(written: Minimum) -> float:
    return _f32(_f32(written.value) / 100) if isinstance(written, Percent) else 0


def _f32(number: float) -> float:
    """Round as Hadoop's floats do, which decides a sum on the edge, such as 99.95."""
    return float(struct.unpack("f", struct.pack("f", number))[0])
