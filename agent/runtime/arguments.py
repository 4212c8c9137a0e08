"""Checks what was passed to GaiaAgent. Each function returns it in one form, or says what is wrong."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from smolagents import ActionStep, MultiStepAgent

from agent.code_agent import GaiaCodeAgent
from agent.runtime.base_agent import LOOP_METHODS
from agent.runtime.own_checks import check_arguments
from agent.task import Question
from settings import Settings, UserError

FilePaths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | None
Callbacks = Sequence[Callable[..., Any]] | Mapping[type, Any] | None

_EDIT_THE_PROMPT = "Pass instructions=... to add to the system prompt, or edit agent/prompts.yaml."
_INSTEAD = {
    "system_prompt": _EDIT_THE_PROMPT,
    "prompt_templates": _EDIT_THE_PROMPT,
    "max_steps": "Pass it when you make the agent, as in GaiaAgent(max_steps=5).",
}


def refuse_unknown(names: Iterable[str]) -> None:
    """Raise a UserError that says where each of these arguments belongs."""
    advice = [_where_to_set(name) for name in names]
    if advice:
        raise UserError(" ".join(advice))


def refuse_unused_attribute(name: str) -> None:
    """Raise a UserError for one of smolagents' attributes that nothing here would read."""
    if name in _INSTEAD:
        raise UserError(f"Setting {name} on a GaiaAgent would have no effect. {_INSTEAD[name]}")


def refuse_loop_methods(subclass: type) -> None:
    """Raise a UserError if a subclass of GaiaAgent has a method that belongs to the loop."""
    for name in LOOP_METHODS:
        if name in vars(subclass):
            raise UserError(
                f"{subclass.__name__}.{name} would never be called. Put it in a subclass of GaiaCodeAgent, "
                "and pass that as GaiaAgent(agent_class=...)."
            )


def _where_to_set(name: str) -> str:
    if name in _INSTEAD:
        return f"GaiaAgent takes no {name}. {_INSTEAD[name]}"
    if name.upper() in Settings.variables():
        return f"{name} is a setting. Write GaiaAgent(Settings.load({name}=...))."
    return (
        f"GaiaAgent takes no {name}. See help(GaiaAgent) for its arguments, "
        "and docs/reference/settings.md for limits."
    )


def settings(given: Settings | None, max_steps: int | None) -> Settings:
    """Return the given settings, or else the environment's, with `max_steps` as their step limit."""
    chosen = given or Settings.load()
    if not isinstance(chosen, Settings):
        raise UserError(f"{given!r} is not a Settings. Name the other arguments, as in tools=[...].")
    if max_steps is None:
        return chosen
    return chosen.but(agent_max_steps=max_steps)


def managed_agents(given: Iterable[Any] | None) -> list[MultiStepAgent]:
    agents = _as_list(given)
    for agent in agents:
        if not (isinstance(agent, MultiStepAgent) and agent.name and agent.description):
            name = getattr(agent, "name", None) or type(agent).__name__
            raise UserError(
                f"{name} in managed_agents cannot be used. "
                "Pass a smolagents CodeAgent or ToolCallingAgent that has a name and a description."
            )
    return agents


def step_callbacks(given: Callbacks) -> dict[type, list[Callable[..., Any]]]:
    """Return the callbacks by the type of step that they follow. A plain list is for action steps."""
    if not isinstance(given, Mapping):
        given = {ActionStep: given}
    by_step_type = {step_type: _as_list(callbacks) for step_type, callbacks in given.items()}
    for callbacks in by_step_type.values():
        for callback in callbacks:
            if not callable(callback):
                raise UserError(
                    f"{callback!r} in step_callbacks is not a function. Pass one that takes a step."
                )
    return by_step_type


def final_answer_checks(given: Iterable[Callable[..., Any]] | None) -> tuple[Callable[..., Any], ...]:
    checks = _as_list(given)
    for check in checks:
        try:
            check_arguments(check, None, None, None)
        except (TypeError, ValueError):
            name = getattr(check, "__name__", repr(check))
            raise UserError(
                f"{name} in final_answer_checks cannot be used. "
                "Pass a function that takes (final_answer, memory, agent), and returns True to accept."
            ) from None
    return tuple(checks)


def planning_interval(given: int | None) -> int | None:
    is_count = type(given) is int and given >= 1
    if given is not None and not is_count:
        raise UserError(f"planning_interval={given!r} is not a number of steps. Pass 1 or more, or None.")
    return given


def agent_class(given: type[GaiaCodeAgent] | None) -> type[GaiaCodeAgent]:
    if given is None:
        return GaiaCodeAgent
    if not (isinstance(given, type) and issubclass(given, GaiaCodeAgent)):
        raise UserError(
            f"agent_class={given!r} cannot be used. Pass the class itself, as made by "
            "`class MyAgent(GaiaCodeAgent)` after `from agent import GaiaCodeAgent`."
        )
    return given


def skill_folders(given: FilePaths) -> tuple[Path, ...]:
    folders = _as_list(given)
    for folder in folders:
        if not (folder and isinstance(folder, str | os.PathLike)):
            raise UserError(f"{folder!r} in skills is not a path. Pass a folder that holds a SKILL.md.")
    return tuple(Path(folder).expanduser().absolute() for folder in folders)


def question(text: str, file_path: FilePaths, task_id: str | None, report: bool = False) -> Question:
    attachments = [Path(path) for path in _as_list(file_path) if path]
    return Question(
        text, tuple(attachments), task_id=task_id or "", graded=bool(task_id), wants_report=report
    )


def _as_list(given: Any) -> list[Any]:
    """Return several things as a list, one thing as a list of one, and None as an empty list."""
    if given is None:
        return []
    if isinstance(given, Iterable) and not isinstance(given, str):
        return list(given)
    return [given]
