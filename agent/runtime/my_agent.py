"""Loads the user's own GaiaAgent, from the file that MY_AGENT names."""

import functools
import runpy
import sys
import traceback
from pathlib import Path

import agent  # which loads GaiaAgent, and smolagents, only when it is used
from common import import_smolagents
from settings import Settings, UserError, export_dotenv


def make_agent(settings: Settings) -> "agent.GaiaAgent":
    """Return the agent to run with these settings: the user's own, or else the default one."""
    return load(settings.my_agent).with_settings(settings) if settings.my_agent else agent.GaiaAgent(settings)


def with_agents_settings(settings: Settings) -> Settings:
    """Add the settings that the user's agent chose in its code. A flag or a choice on the page wins."""
    if not settings.my_agent or settings.external_agent:
        return settings
    own, usual = load(settings.my_agent).settings, Settings.load()
    in_code = [name for name in own.model_fields_set if getattr(own, name) != getattr(usual, name)]
    chosen = [name for name in in_code if getattr(settings, name) == getattr(usual, name)]
    return settings.but(**{name: getattr(own, name) for name in chosen if name != "my_agent"})


def brings_a_model(settings: Settings) -> bool:
    """Whether whoever answers has a model of its own, so that no provider's key is needed."""
    return bool(settings.external_agent or (settings.my_agent and load(settings.my_agent).model.given))


def load(target: str) -> "agent.GaiaAgent":
    """Return the GaiaAgent in `file.py`, where it is named `agent`, or in `file.py:name`."""
    path, _, name = target.rpartition(".py:")
    file, name = (Path(f"{path}.py"), name) if path else (Path(target), "agent")
    if not file.is_file():
        raise UserError(f"MY_AGENT names {file}, which is not a file. Try examples/my_agent.py.")
    found = _run_file(file.resolve()).get(name)
    if not isinstance(found, agent.GaiaAgent):
        raise UserError(
            f"{file} must set `{name} = GaiaAgent(...)`. For any other kind of agent, use "
            f"--agent {file}:{name} or the setting EXTERNAL_AGENT."
        )
    return found


@functools.cache
def _run_file(file: Path) -> dict[str, object]:
    import_smolagents()
    export_dotenv()
    sys.path.append(str(file.parent))  # it may import the files beside it
    try:
        return runpy.run_path(str(file), run_name=file.stem)
    except (Exception, SystemExit) as error:
        own = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(file)]
        place = f" at line {own[-1].lineno}" if own else ""
        problem = f"{file.name} did not load{place}. {type(error).__name__}: {error}"
        raise UserError(Settings().redact(problem)) from None
