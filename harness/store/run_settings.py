"""All that a stored run may choose. It may have come from anyone, so each value is listed here and checked.

None is a program, a path or an address, and none loosens the sandbox.
The run's scorer is checked in scorers.py and judge.py, and its file names in run_paths.py.
A replay also takes the trace's `planning_interval`, which GaiaAgent checks.
"""

from typing import Annotated, Any

from pydantic import BaseModel, Field, ValidationError

from harness.store.run_folder import RunFolder
from harness.store.starts import starts_of
from settings import Settings, Stage, UserError

_STEPS = ("agent_max_steps", "step_ceiling", "pipeline_depth", "stages_on", "stages_off", "vote_runs")
"""The settings that decide which steps the agent takes."""
_LIMITS = ("step_timeout_seconds", "sandbox_memory_mb")
"""The limits that a recording may lower, so that code which ran into one does so again."""


class RememberedData(BaseModel):
    """Which version and part of the user's source a run is on. The source itself is always the user's."""

    split: str | None = None
    revision: Annotated[str, Field(pattern=r"^[0-9a-f]{40}$")] | None = None
    columns: tuple[str, ...] = ()
    without_course: bool = False


def remembered_data(folder: RunFolder) -> RememberedData:
    """Return the split, commit and columns that a run goes on with, unless the user names others."""
    if not folder.exists():
        return RememberedData()
    dataset = folder.info()["dataset"] or {}
    try:
        return RememberedData(
            split=dataset.get("split"),
            revision=dataset.get("revision"),
            without_course=dataset.get("without_course", False),
            columns=starts_of(folder)[-1].settings.get("dataset_columns", ()),
        )
    except ValidationError:
        raise folder.damaged("run.json") from None


def used_an_agent_file(repeat: RunFolder) -> bool:
    """Whether MY_AGENT was ever set for this repeat. The file that it named must never be loaded."""
    return any(start.settings.get("my_agent") for start in starts_of(repeat))


def recorded_stages(folder: RunFolder) -> set[Stage]:
    """Return the stages that were on when the run last started."""
    recorded = starts_of(folder)[-1].settings
    try:
        return Settings().but(**{name: recorded[name] for name in _STEPS if name in recorded}).stages
    except (UserError, TypeError):
        raise folder.damaged("run.json") from None


def replay_settings(own: Settings, recorded: dict[str, Any]) -> Settings:
    """Return the settings for a replay: the recorded steps, in the user's sandbox, with no key or tool."""
    allowed = {name: recorded[name] for name in _STEPS + _LIMITS if name in recorded}
    try:
        then = Settings().but(**allowed)
    except (UserError, TypeError) as error:
        raise UserError(f"Its recorded settings are damaged. {error}") from None
    sandbox = {name: value for name, value in own if name.startswith("sandbox_")}
    for name in _LIMITS:
        sandbox[name] = min(getattr(own, name), getattr(then, name))
    return then.but(
        **sandbox,
        tool_timeout_seconds=own.tool_timeout_seconds,
        llm_provider="embedded",  # it is never loaded, since the recording gives every reply
        question_timeout_seconds=1e9,  # any deadline that struck is in the recording
    )


def lowered_limits(own: Settings, recorded: dict[str, Any]) -> list[str]:
    """Return, as NAME=value, each recorded limit that is above the user's and so was not used."""
    lowered = []
    for name in _LIMITS:
        limit = recorded.get(name)
        if isinstance(limit, int | float) and limit > getattr(own, name):
            lowered.append(f"{name.upper()}={limit:g}")
    return lowered
