"""Records what shapes a run's answers, and finds what differs between two runs or within one."""

import functools
import hashlib
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from harness.store.run_folder import RunFolder

if TYPE_CHECKING:
    from agent.runtime.solver import Solver

Hashes = dict[str, dict[str, str]]
"""For `prompts`, `tools` and `code`, the hash of each part by its name."""

_ROOT = Path(__file__).parents[1]
_CODE = ("agent", "tools", "harness", "scoring.py", "settings.py", "common.py")
# Practice has a new port each time, which is not a choice of the user's.
_PRACTICE_ADDRESSES = ("SCORING_API_URL", "SEARXNG_URL", "ALLOWED_PRIVATE_HOSTS")


@dataclass(frozen=True)
class Start:
    """What a run recorded when it began, or went on with something changed. None of it is checked."""

    settings: dict[str, Any]
    most_steps: object
    """The step limit that the settings came to. Older runs do not say."""
    had_answers: bool
    """Whether the run had an answer by then. It is False in older runs, which do not say."""


def starts_of(repeat: RunFolder) -> list[Start]:
    """Return the starts of one repeat, in order. There is at least one."""
    starts = []
    for stamp in _stamps(repeat):
        settings = stamp["settings"] if isinstance(stamp.get("settings"), dict) else {}
        starts.append(Start(settings, stamp.get("most_steps"), bool(stamp.get("earlier_answers"))))
    return starts


def hashes_of(agent: "Solver") -> Hashes:
    """Return the hashes of what the agent is made of. Only our own agent shows its prompts and tools."""
    from agent.runtime.prompts import TEMPLATES

    settings = agent.settings
    hashes: Hashes = {"code": dict(_our_code())}
    module = settings.external_agent.rpartition(":")[0] or "".join(settings.my_agent.rpartition(".py")[:2])
    own = Path(module if module.endswith(".py") else f"{module.replace('.', '/')}.py")
    if module and own.is_file():
        hashes["code"]["your agent's file"] = _hash(own.read_text("utf-8", "replace"))
    if hasattr(agent, "all_tools") and settings.solver != "arithmetic":
        prompts = {**TEMPLATES, "instructions": getattr(agent, "instructions", None)}
        hashes["prompts"] = {name: _hash(prompt) for name, prompt in prompts.items() if prompt}
        tools = agent.all_tools() if settings.solver == "agent" else ()
        hashes["tools"] = {tool.name: _hash([tool.description, tool.inputs]) for tool in tools}
    return hashes


def file_hashes(paths: Iterable[Path]) -> dict[str, str]:
    """Return the SHA-256 of each file that exists, by its name."""
    hashes = {}
    for path in filter(Path.is_file, paths):
        with path.open("rb") as file:
            hashes[path.name] = hashlib.file_digest(file, "sha256").hexdigest()
    return hashes


def settings_used(folder: RunFolder) -> dict[str, list[Any]]:
    """Return the values that each setting has had, with the source and the code's version, in order."""
    used: dict[str, list[Any]] = {}
    for start in _starts(folder):
        about = {name: start[name] for name in ("source", "dataset", "code_version") if start.get(name)}
        settings = {name.upper(): value for name, value in _flatten(start.get("settings") or {})}
        for name, value in (dict(_flatten(about)) | settings).items():
            values = used.setdefault(name.removeprefix("PROVIDERS_"), [])
            if value not in values:
                values.append(value)
    ignored = _PRACTICE_ADDRESSES if folder.info()["source"] == "practice" else ()
    return {name: values for name, values in used.items() if name not in ignored}


def hashes_used(folder: RunFolder) -> list[Hashes]:
    """Return the hashes that were recorded at each start of the run. Older runs have none."""
    found = (start.get("hashes") for start in _starts(folder))
    return [h for h in found if isinstance(h, dict) and all(isinstance(part, dict) for part in h.values())]


def differing(versions: list[Hashes]) -> dict[str, list[str]]:
    """Return, for each kind, the names of the parts that are not the same in all versions."""
    found = {}
    for kind in dict.fromkeys(kind for version in versions for kind in version):
        parts = [version.get(kind, {}) for version in versions]
        names = dict.fromkeys(name for part in parts for name in part)
        found[kind] = [name for name in names if any(p.get(name) != parts[0].get(name) for p in parts)]
    return {kind: names for kind, names in found.items() if names}


def changed_on_the_way(folder: RunFolder) -> list[str]:
    """Return the settings, and which of `prompts`, `tools` and `code`, that changed during the run."""
    settings = [name for name, values in settings_used(folder).items() if name.isupper() and values[1:]]
    return [*differing(hashes_used(folder)), *settings]


def _starts(folder: RunFolder) -> Iterator[dict[str, Any]]:
    for repeat in filter(RunFolder.exists, folder.repeats()):
        yield from _stamps(repeat)


def _stamps(repeat: RunFolder) -> list[dict[str, Any]]:
    info = repeat.info()
    resumed = info["resumed"] if isinstance(info.get("resumed"), list) else []
    return [stamp for stamp in (info, *resumed) if isinstance(stamp, dict)]


def _flatten(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _flatten(inner, f"{name}_{key}" if name else key)
    else:
        yield name, value


@functools.cache
def _our_code() -> dict[str, str]:
    """Return a hash for each part of this program. Unlike a commit's id, it covers uncommitted edits."""
    from importlib import metadata

    hashes = {"smolagents": metadata.version("smolagents")}
    for name in _CODE:
        paths = sorted([_ROOT / name, *(_ROOT / name).rglob("*")], key=Path.as_posix)
        code = (path for path in paths if path.suffix in (".py", ".yaml") and path.name != "prompts.yaml")
        hashes[name] = _hash([path.read_text("utf-8", "replace") for path in code if path.is_file()])
    return hashes


def _hash(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, default=str).encode()).hexdigest()[:12]
