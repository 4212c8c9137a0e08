"""Runs the user's `final_answer_checks`, as smolagents does."""

import inspect
import warnings
from collections.abc import Callable
from typing import Any

from agent.runtime.base_agent import BaseAgent
from agent.runtime.prompts import render

_LIKELY_SLIPS = (AttributeError, NameError, TypeError)
_MOST_QUOTED_CHARS = 500
_MOST_REASON_CHARS = 2000


def first_refusal(agent: BaseAgent, value: Any) -> str | None:
    """Return what to tell the model if a check refuses the value. A replay needs none of the functions."""

    def run_checks() -> str | None:
        for check in agent.final_answer_checks:
            reason = _reason_to_refuse(check, value, agent)
            if reason is not None:
                answer = str(value)[:_MOST_QUOTED_CHARS]
                return render(
                    "refused_by_check", answer=answer, name=_name(check), reason=reason[:_MOST_REASON_CHARS]
                )
        return None

    return agent.attempt.recorded_choice("check", run_checks)


def _reason_to_refuse(check: Callable[..., Any], value: Any, agent: BaseAgent) -> str | None:
    """Return the check's error, or its docstring if it only returned False. None means that it passed."""
    args, kwargs = check_arguments(check, value, agent.memory, agent)
    try:
        verdict = check(*args, **kwargs)
    except Exception as error:
        if isinstance(error, _LIKELY_SLIPS):
            problem = agent.settings.redact(f"{type(error).__name__}: {error}")
            _warn(check, f"failed with {problem}. That refuses the answer.")
        return str(error) or type(error).__name__
    if verdict is None:
        _warn(check, "returned None, which refuses the answer. End it with `return True`.")
    if verdict and isinstance(verdict, str):
        _warn(check, "returned a string, which accepts the answer. To refuse it, raise ValueError(reason).")
    if verdict:
        return None
    if inspect.isroutine(check):
        return inspect.getdoc(check) or ""
    return ""


def _warn(check: Callable[..., Any], what_it_did: str) -> None:
    """Tell the user of what is probably a slip in a check. Otherwise only the model would hear of it."""
    warnings.warn(f"Your check {_name(check)} {what_it_did}", stacklevel=1)


def _name(check: Callable[..., Any]) -> str:
    return getattr(check, "__name__", type(check).__name__)


def check_arguments(
    check: Callable[..., Any], value: Any, memory: Any, agent: Any
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """Return the positional and the named arguments for a check. Raise TypeError if it takes no such call.

    smolagents passes all three. The course's own checks leave out the agent.
    """
    calls: list[tuple[tuple[Any, ...], dict[str, Any]]] = [
        ((value, memory), {"agent": agent}),
        ((value, memory), {}),
        ((value, memory, agent), {}),
        ((value,), {}),
    ]
    signature = inspect.signature(check)
    for args, kwargs in calls:
        try:
            signature.bind(*args, **kwargs)
        except TypeError:
            continue
        return args, kwargs
    raise TypeError("it must take (final_answer, memory, agent)")
