"""Loads the user's own GaiaAgent, from the file that MY_AGENT names."""

import functools
import runpy
import sys
import traceback
from pathlib import Path

import agent  # which loads GaiaAgent, and smolagents, only when it is used
from agent.skills.finding import find_skills
from agent.skills.skill import Skill
from common import import_smolagents
from settings import Settings, UserError, export_dotenv

_DEFAULT_VARIABLE = "agent"


def make_agent(settings: Settings) -> "agent.GaiaAgent":
    """Return the agent to run with these settings: the user's own, or else the default one."""
    if settings.my_agent:
        return load(settings.my_agent).with_settings(settings)
    return agent.GaiaAgent(settings)


def with_agents_settings(settings: Settings) -> Settings:
    """Add the settings that the user's agent chose in its file.

    They outrank the environment. A flag, an experiment file or a choice on the page outranks them.
    """
    if not settings.my_agent or settings.external_agent:
        return settings
    chosen_in_file = load(settings.my_agent).settings.chosen()
    decided = {*settings.chosen(), "my_agent"}
    additions = {name: value for name, value in chosen_in_file.items() if name not in decided}
    return settings.but(**additions)


def brings_a_model(settings: Settings) -> bool:
    """Whether whoever answers has a model of its own, so that no provider's key is needed."""
    if settings.external_agent:
        return True
    if settings.my_agent:
        return bool(load(settings.my_agent).model.given)
    return False


def skills_of(settings: Settings) -> tuple[Skill, ...]:
    """Return the skills of the agent that `make_agent` would give."""
    if settings.my_agent:
        return find_skills(settings, load(settings.my_agent).skill_folders)
    return find_skills(settings)


def load(target: str) -> "agent.GaiaAgent":
    """Return the GaiaAgent in `file.py`, where it is named `agent`, or in `file.py:name`."""
    file, variable = _file_and_variable(target)
    if not file.is_file():
        raise UserError(f"MY_AGENT names {file}, which is not a file. Try examples/my_agent.py.")
    found = _run_file(file.resolve()).get(variable)
    if not isinstance(found, agent.GaiaAgent):
        raise UserError(
            f"{file} must set `{variable} = GaiaAgent(...)`. For any other kind of agent, use "
            f"--agent {file}:{variable} or the setting EXTERNAL_AGENT."
        )
    return found


def _file_and_variable(target: str) -> tuple[Path, str]:
    stem, _, variable = target.rpartition(".py:")  # a bare colon may be that of C:\
    if stem:
        return Path(f"{stem}.py"), variable
    return Path(target), _DEFAULT_VARIABLE


@functools.cache
def _run_file(file: Path) -> dict[str, object]:
    """Run the user's file, once, and return its variables."""
    import_smolagents()
    export_dotenv()
    sys.path.append(str(file.parent))  # it may import the files beside it
    try:
        return runpy.run_path(str(file), run_name=file.stem)
    except (Exception, SystemExit) as error:
        problem = f"{file.name} did not load{_place_in(file, error)}. {type(error).__name__}: {error}"
        raise UserError(Settings().redact(problem)) from None


def _place_in(file: Path, error: BaseException) -> str:
    """Return " at line 12" for the file's last line in the error's traceback, or "" if it has none."""
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if frame.filename == str(file):
            return f" at line {frame.lineno}"
    return ""
