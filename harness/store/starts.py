"""Reads what a run was made with each time that it started, and finds what changed in between."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from harness.store.run_folder import RunFolder

Hashes = dict[str, dict[str, str]]
"""For `prompts`, `tools`, `skills` and `code`, the hash of each part by its name."""

# Practice has a new port each time, which is not a choice of the user's.
_PRACTICE_ADDRESSES = ("SCORING_API_URL", "SEARXNG_URL", "ALLOWED_PRIVATE_HOSTS")


@dataclass(frozen=True)
class Start:
    """What a run recorded when it began, or went on with something changed. None of it is checked."""

    settings: dict[str, Any]
    most_steps: object
    """The step limit that the settings came to, or None if it is not known."""
    had_answers: bool
    """Whether the run is known to have had an answer by then."""
    hashes: Hashes | None
    origin: dict[str, Any]
    """Whichever it recorded of the source, the dataset and the code's version."""
    signature: str
    """What `run_info.is_own` checks."""


def starts_of(repeat: RunFolder) -> list[Start]:
    """Return the starts of one repeat, in order. There is at least one."""
    info = repeat.info()
    starts = []
    for stored in (info, *info["resumed"]):
        origin = {name: stored[name] for name in ("source", "dataset", "code_version") if stored.get(name)}
        start = Start(
            settings=stored["settings"],
            most_steps=stored["most_steps"],
            had_answers=bool(stored["earlier_answers"]),
            hashes=stored["hashes"],
            origin=origin,
            signature=stored["signature"],
        )
        starts.append(start)
    return starts


def settings_used(run: RunFolder) -> dict[str, list[Any]]:
    """Return the values that each setting has had, in order.

    A setting has its variable's name, in capitals. The source, the dataset and the code's version are
    included, in lower case.
    """
    used: dict[str, list[Any]] = {}
    for start in _starts_of_all_repeats(run):
        values = _flattened(start.origin)
        for name, value in _flattened(start.settings).items():
            values[name.upper().removeprefix("PROVIDERS_")] = value
        for name, value in values.items():
            earlier_values = used.setdefault(name, [])
            if value not in earlier_values:
                earlier_values.append(value)
    if run.info()["source"] == "practice":
        for name in _PRACTICE_ADDRESSES:
            used.pop(name, None)
    return used


def hashes_used(run: RunFolder) -> list[Hashes]:
    """Return the hashes of each start that recorded any."""
    return [start.hashes for start in _starts_of_all_repeats(run) if start.hashes is not None]


def differing_parts(versions: list[Hashes]) -> dict[str, list[str]]:
    """Return the names of the prompts, tools and code that are not the same in all versions, by kind."""
    all_parts: Hashes = {}
    for version in versions:
        for kind, parts in version.items():
            all_parts.setdefault(kind, {}).update(parts)

    differing: dict[str, list[str]] = {}
    for kind, parts in all_parts.items():
        for name, last_hash in parts.items():
            if any(version.get(kind, {}).get(name) != last_hash for version in versions):
                differing.setdefault(kind, []).append(name)
    return differing


def changed_midway(run: RunFolder) -> list[str]:
    """Return which of `prompts`, `tools` and `code` changed during the run, and then which settings did."""
    changed = list(differing_parts(hashes_used(run)))
    for name, values in settings_used(run).items():
        is_setting = name.isupper()
        if is_setting and len(values) > 1:
            changed.append(name)
    return changed


def _starts_of_all_repeats(run: RunFolder) -> Iterator[Start]:
    for repeat in run.begun_repeats():
        yield from starts_of(repeat)


def _flattened(nested: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Return nested values by their joined names: `{"a": {"b": 1}}` becomes `{"a_b": 1}`."""
    flat: dict[str, Any] = {}
    for name, value in nested.items():
        if isinstance(value, dict):
            flat |= _flattened(value, f"{prefix}{name}_")
        else:
            flat[f"{prefix}{name}"] = value
    return flat
