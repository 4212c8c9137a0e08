"""Writes the section of a Space's README that says what its agent changes, and what it scored."""

import contextlib
import re
from collections.abc import Iterable
from pathlib import Path

from pydantic import BaseModel, ValidationError

from agent.code_agent import GaiaCodeAgent
from agent.gaia_agent import GaiaAgent
from agent.runtime.my_agent import make_agent, with_agents_settings
from harness.integrations.deploy_clone import edited
from harness.provenance import hashes_of
from harness.reports import summarize
from harness.same_settings import Beginning
from harness.store.archive import runs_in
from harness.store.run_folder import RunFolder
from harness.store.starts import differing_parts, hashes_used
from harness.submission import code_link
from settings import Settings, UserError

_START = "<!-- Written by `gaia-agent deploy --describe`. -->"
_END = "<!-- The end of what deploy wrote. -->"
_SECTION = re.compile(rf"{re.escape(_START)}.*?{re.escape(_END)}\n*", re.DOTALL)
_FRONT_MATTER = re.compile(r"(?:---\n.*?\n---\n+)?", re.DOTALL)
# No other setting is named, since it could hold a path or an address.
_SETTINGS_NAMED = (
    "pipeline_depth",
    "stages_on",
    "stages_off",
    "vote_runs",
    "agent_max_steps",
    "think_mode",
    "reasoning_effort",
    "temperature",
    "second_try",
    "search_backends",
)
_AGENTS_FOLDERS = ("agent/", "scoring/", "skills/", "tools/")


class _Submitted(BaseModel):
    """What is used of a line of submissions.jsonl."""

    time: str
    source: str
    username: str
    agent_code: str
    score: float
    correct_count: int


def with_section(readme: bytes, section: str) -> bytes:
    """Return the README with this section first. One that it has may be another agent's, and is removed."""
    text = _SECTION.sub("", readme.decode())
    if not section:
        return text.encode()
    front_matter = _FRONT_MATTER.match(text)
    assert front_matter  # it may be empty
    return f"{front_matter[0]}{_START}\n{section}\n{_END}\n\n{text[front_matter.end() :]}".encode()


def describe(root: Path, settings: Settings) -> str:
    """Return the section, in Markdown. It holds no question, answer, instruction or key."""
    agent = make_agent(with_agents_settings(settings))
    changes = [f"- {what}: {_as_code(names)}" for what, names in _changes(agent, root).items() if names]
    if agent.instructions:
        changes.append("- Instructions of its own in the system prompt")
    paragraphs = ["# This agent", "It is gaia-agent as it comes."]
    if changes:
        paragraphs = ["# This agent", "It is gaia-agent, with these changes:", "\n".join(changes)]
    paragraphs.append(_about_the_score(agent))
    return str(settings.redact("\n\n".join(paragraphs)))


def _changes(agent: GaiaAgent, root: Path) -> dict[str, list[str]]:
    """Return the names of what the user has added or changed, by kind."""
    changes = {
        "Its file": [Path(agent.settings.my_agent).name] if agent.settings.my_agent else [],
        "Added tools": [tool.name for tool in agent.tools],
        "Added skills": [skill.name for skill in agent.skills if not skill.is_built_in],
        "Agents that it can call": [managed.name for managed in agent.managed_agents],
        "Checks on the answer": [_name_of(check) for check in agent.final_answer_checks],
        "Settings": _changed_settings(agent),
        "Edited files": [name for name in sorted(edited(root)) if name.startswith(_AGENTS_FOLDERS)],
    }
    if agent.agent_class is not GaiaCodeAgent:
        changes["Its own loop"] = [agent.agent_class.__name__]
    if agent.model.given:
        changes["Its own model"] = [type(agent.model.given).__name__]
    return changes


def _changed_settings(agent: GaiaAgent) -> list[str]:
    defaults = Settings()
    changed = []
    for name in _SETTINGS_NAMED:
        value = getattr(agent.settings, name)
        if value == getattr(defaults, name):
            continue
        if isinstance(value, tuple):
            value = ",".join(value)
        changed.append(f"{name.upper()}={value}")
    if agent.planning_interval:
        changed.append(f"planning_interval={agent.planning_interval}")
    return changed


def _about_the_score(agent: GaiaAgent) -> str:
    submissions = _own_submissions(agent.settings)
    if not submissions:
        return "No score from the course is recorded for it."
    best, run = max(submissions, key=lambda found: (found[0].score, found[0].time))
    day = best.time[: len("2026-01-31")]
    text = f"Its best submission to the course scored **{best.score:g}%** ({best.correct_count} right)"
    text += f", on {_as_code([day])}"
    models = [Path(model).name for model in summarize(run).models]  # a local model may be named by its path
    if models:
        text += f", with {_as_code(models)}"
    if differing_parts([*hashes_used(run), hashes_of(agent)]):
        text += ". Its code, prompts, tools or skills have changed since"
    changed = _settings_changed_since(run, agent.settings)
    if changed:
        text += f". That run had other values for {_as_code(changed)}"
    return f"{text}."


def _settings_changed_since(run: RunFolder, settings: Settings) -> list[str]:
    """Return those of the settings that the section may name which the run did not begin with."""
    beginning = Beginning.of(run)
    if not beginning:
        return []
    changes = beginning.changes(settings, ask_local_server=False)
    return [change.name.upper() for change in changes if change.name in _SETTINGS_NAMED]


def _own_submissions(settings: Settings) -> list[tuple[_Submitted, RunFolder]]:
    """Return what was sent to the course in this user's name, or with this Space's link."""
    owner, _, _ = settings.space_id.partition("/")
    names = {owner.lower(), settings.hf_username.lower()}
    found = []
    for run in runs_in(settings.runs_dir).values():
        with contextlib.suppress(UserError, ValidationError):  # a damaged run has no score to give
            for line in run.submissions():
                sent = _Submitted.model_validate(line)
                is_own = sent.username.lower() in names or sent.agent_code == code_link(settings)
                if sent.source == "course" and is_own:
                    found.append((sent, run))
    return found


def _name_of(function: object) -> str:
    return str(getattr(function, "__name__", type(function).__name__))


def _as_code(names: Iterable[str]) -> str:
    """Return names between backticks, where Markdown takes them as plain text."""
    one_line_each = [" ".join(name.replace("`", "'").split()) for name in names]
    return ", ".join(f"`{name}`" for name in one_line_each)
