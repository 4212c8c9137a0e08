"""Hashes the prompts, tools, skills and code that shape a run's answers. store/starts.py compares them."""

import functools
import hashlib
import inspect
import json
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from agent.skills.skill import Skill
from harness.made_with import agent_file
from harness.store.starts import Hashes
from settings import Settings

if TYPE_CHECKING:
    from agent.gaia_agent import GaiaAgent
    from agent.runtime.solver import Solver

_ROOT = Path(__file__).parents[1]
_OUR_CODE = ("agent", "tools", "harness", "scoring", "settings.py", "common.py")
_HASH_CHARS = 12


def hashes_of(solver: "Solver") -> Hashes:
    """Return the hashes of what the solver is made of. Only a GaiaAgent shows its prompts and tools."""
    settings = solver.settings
    hashes: Hashes = {"code": _our_code_hashes() | _agent_file_hash(settings)}
    if settings.solver == "agent":
        # A GaiaAgent has skills, and so has what sends them to workers.
        hashes["skills"] = skill_hashes(getattr(solver, "skills", ()))
    agent = _as_gaia_agent(solver)
    if agent is None or settings.solver == "arithmetic":
        return hashes

    hashes["prompts"] = _prompt_hashes(agent)
    hashes["tools"] = {}
    if settings.solver == "agent":
        hashes["tools"] = _tool_hashes(agent)
        hashes["code"] |= _loop_hashes(agent)
    return hashes


def _as_gaia_agent(solver: Any) -> "GaiaAgent | None":
    """Return the solver if it is a GaiaAgent. `isinstance` would import smolagents for every other kind."""
    agent: GaiaAgent | None = None
    if hasattr(solver, "all_tools"):
        agent = solver
    return agent


def _prompt_hashes(agent: "GaiaAgent") -> dict[str, str]:
    from agent.runtime.prompts import TEMPLATES

    prompts = {**TEMPLATES, "instructions": agent.instructions}
    return {name: _hash(prompt) for name, prompt in prompts.items() if prompt}


def _tool_hashes(agent: "GaiaAgent") -> dict[str, str]:
    """Return a hash of what the model is told of each tool."""
    return {tool.name: _hash([tool.description, tool.inputs]) for tool in agent.all_tools()}


def skill_hashes(skills: Iterable[Skill]) -> dict[str, str]:
    """Return a hash of each skill's files. Git on Windows changes line ends, so those do not count."""
    hashes = {}
    for skill in skills:
        files = {}
        for name, content in skill.files.items():
            files[name] = hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()
        hashes[skill.name] = _hash(files)
    return hashes


def _loop_hashes(agent: "GaiaAgent") -> dict[str, str]:
    """Return a hash for each of the arguments by which the user has changed the agent's loop."""
    from agent.code_agent import GaiaCodeAgent

    hashes = {}
    if agent.agent_class is not GaiaCodeAgent:
        hashes["agent_class"] = _hash(_definition(agent.agent_class))
    if agent.planning_interval is not None:
        hashes["planning_interval"] = _hash(agent.planning_interval)
    if agent.final_answer_checks:
        definitions = [_definition(check) for check in agent.final_answer_checks]
        hashes["final_answer_checks"] = _hash(definitions)
    return hashes


def _definition(code: Any) -> str:
    """Return the source of a class or a callable, or only its name if the source cannot be found.

    Its `repr` would not do, as that has an address which differs in each process.
    """
    if isinstance(code, functools.partial):
        code = code.func
    if not (inspect.isclass(code) or inspect.isroutine(code)):
        code = type(code)  # an object with a __call__
    try:
        return inspect.getsource(code)
    except (OSError, TypeError):
        return str(code.__qualname__)


def _agent_file_hash(settings: Settings) -> dict[str, str]:
    """Return the hash of the file that EXTERNAL_AGENT or MY_AGENT names, or nothing if there is none."""
    file = agent_file(settings)
    if not file:
        return {}
    return {"your agent's file": _hash(_read(file))}


@functools.cache
def _our_code_hashes() -> dict[str, str]:
    """Return a hash for each part of this program. Unlike a commit's id, it covers uncommitted edits."""
    from importlib import metadata

    hashes = {"smolagents": metadata.version("smolagents")}
    for name in _OUR_CODE:
        sources = [_read(file) for file in _source_files(_ROOT / name)]
        hashes[name] = _hash(sources)
    return hashes


def _source_files(file_or_folder: Path) -> list[Path]:
    """Return the files of code there, in the same order on every system. Prompts are hashed one by one."""
    files = []
    for path in [file_or_folder, *file_or_folder.rglob("*")]:
        if path.suffix in (".py", ".yaml") and path.name != "prompts.yaml" and path.is_file():
            files.append(path)
    return sorted(files, key=Path.as_posix)


def _read(file: Path) -> str:
    return file.read_text("utf-8", "replace")


def _hash(value: Any) -> str:
    encoded = json.dumps(value, default=str).encode()
    return hashlib.sha256(encoded).hexdigest()[:_HASH_CHARS]
