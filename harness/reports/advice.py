"""Says what to try next, from a run's commonest fault. faults.yaml has the remedies."""

import functools
from pathlib import Path
from typing import Any

import yaml

from harness.reports.summary import Summary

PRACTISE_ELSEWHERE = (
    "The course does not say which answers were wrong. To improve without tuning on the exam, answer GAIA's "
    "other level 1 questions, whose answers are known: gaia-agent run --without-course --level 1"
)


@functools.cache
def kinds_of_fault() -> dict[str, Any]:
    """Return what faults.yaml holds."""
    return dict(yaml.safe_load(Path(__file__).with_name("faults.yaml").read_bytes()))


def advice(summary: Summary) -> str:
    """Return the commonest fault with what addresses it, or "" if there is nothing to say."""
    parts = []
    if summary.faults:
        parts.append(_about_commonest_fault(summary))
    if summary.source == "course" and summary.submitted:
        parts.append(PRACTISE_ELSEWHERE)
    return "\n".join(parts)


def _about_commonest_fault(summary: Summary) -> str:
    fault, count = next(iter(summary.faults.items()))
    total = sum(summary.faults.values())
    text = f'The commonest fault is "{fault}", in {count} of {total} failures'
    if total == 1:
        text = f'The one fault is "{fault}"'
    if fault in summary.diagnosed:
        text += ", in a model's opinion"
    return f"{text}. {_remedy(fault)}".strip()


def _remedy(fault: str) -> str:
    kinds = kinds_of_fault()
    if fault in kinds["diagnosed"]:
        return str(kinds["diagnosed"][fault]["remedy"])
    return str(kinds["recorded"].get(fault, ""))
