"""What `why` returns."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal

import attrs

from giveway import Reason, Resource, Setting
from giveway.explain._changes import Change

NameSetting = Callable[[Setting], Iterable[str]]


@attrs.frozen
class Step:
    """The figures of one level in one partition, on the way from the cluster down to the subject.

    Of `capacity`, `guarantee`, `limit`, `used`, `waiting`, `due` and `owed`, `figures` has those that apply.
    """

    level: Literal["cluster", "queue", "user", "app", "container"]
    name: str
    partition: str
    figures: Mapping[str, Resource] = attrs.field(hash=False)

    def __str__(self) -> str:
        name = "cluster" if self.level == "cluster" else f"{self.level} {self.name}"
        where = f" in {self.partition}" if self.partition else ""
        figures = "; ".join(f"{figure} {amount}" for figure, amount in self.figures.items())
        return f"{name}{where}: {figures}"


@attrs.frozen
class Advice:
    """Changes that were tried together, and a sentence on the `effect` that they had."""

    changes: Sequence[Change]
    effect: str

    def __str__(self) -> str:
        return f"With {' and '.join(map(str, self.changes))}, {self.effect}."


@attrs.frozen
class Finding:
    """A sentence on what happens to the subject.

    If it waits in vain, gives way or starts on lent room, `reason` is the rule that decided, and `advice`
    what would change that.
    """

    verdict: str
    reason: Reason | None = None
    advice: Sequence[Advice] = ()

    def __str__(self) -> str:
        lines = [self.verdict]
        if self.reason is not None:
            lines.append(f"{self.reason.code}: {self.reason}")
        lines += map(str, self.advice)
        return "\n  ".join(lines)


@attrs.frozen
class Explanation:
    """Why an app or a container waits or gives way. An app that does both has two `findings`."""

    app: str
    steps: Sequence[Step]
    findings: Sequence[Finding]

    def to_plain(self, name_setting: NameSetting | None = None) -> dict[str, Any]:
        """Return what `giveway why --json` prints. `name_setting` says how the user writes a setting."""
        return {
            "app": self.app,
            "steps": [_plain_step(step) for step in self.steps],
            "findings": [_plain_finding(finding, name_setting) for finding in self.findings],
        }

    def __str__(self) -> str:
        return "\n".join(map(str, [*self.findings, *self.steps]))


def _plain_step(step: Step) -> dict[str, Any]:
    figures = {figure: dict(sorted(amount.items())) for figure, amount in step.figures.items()}
    return {"level": step.level, "name": step.name, "partition": step.partition, **figures}


def _plain_finding(finding: Finding, name_setting: NameSetting | None) -> dict[str, Any]:
    plain: dict[str, Any] = {"verdict": finding.verdict, "code": None, "reason": None, "settings": []}
    if finding.reason is not None:
        keys: list[str] = []
        for setting in finding.reason.settings:
            keys += name_setting(setting) if name_setting else [str(setting)]
        plain.update(code=finding.reason.code, reason=str(finding.reason), settings=list(dict.fromkeys(keys)))
    plain["advice"] = [
        {"set": {change.key: change.text for change in advice.changes}, "effect": advice.effect}
        for advice in finding.advice
    ]
    return plain
