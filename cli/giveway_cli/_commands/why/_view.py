"""The text that `giveway why` prints."""

import shlex

import attrs

from giveway.explain import Explanation, Finding
from giveway_cli._inputs.policy import Policy
from giveway_cli._output.page import Page
from giveway_cli._output.settings import add_settings
from giveway_cli._text import amounts

MAX_DEPTH = 8  # deeper steps are indented no further


def show_why(explanation: Explanation, policy: Policy) -> None:
    """Print the verdicts, the figures, the rule that decided, and what would change it."""
    page = Page(show_all=True)
    for finding in explanation.findings:
        page.paragraph(finding.verdict, style="bold")

    depth = 0
    for step in explanation.steps:
        if step.level == "cluster":
            page.heading(f"Partition {step.partition}" if step.partition else "The cluster")
            depth = 0
        else:
            name = step.name if step.level == "queue" else f"{step.level} {step.name}"
            page.paragraph(name, indent=2 * depth, style="bold")
        figures = "; ".join(f"{figure} {amounts(amount)}" for figure, amount in step.figures.items())
        page.paragraph(figures, indent=2 * depth + 2, hang=2)
        depth = min(depth + 1, MAX_DEPTH)

    for finding in explanation.findings:
        _add_finding(page, policy, finding)
    page.show()


def _add_finding(page: Page, policy: Policy, finding: Finding) -> None:
    if finding.reason is None:
        return
    page.heading(f"The rule that decided: {finding.reason.code}")
    page.paragraph(str(finding.reason), indent=2)
    add_settings(
        page, policy, [attrs.evolve(each, worth_trying=None) for each in finding.reason.settings], indent=2
    )
    page.heading("What would change it")
    for advice in finding.advice:
        flags = " ".join("--set " + shlex.quote(f"{change.key}={change.text}") for change in advice.changes)
        page.line(f"  with {flags}", style="green")
        page.paragraph(advice.effect, indent=4)
    if not finding.advice:
        page.paragraph("No change of a setting was found that would.", indent=2)
