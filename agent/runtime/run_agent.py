"""The one function that builds and runs an agent: the solver, the critic, the judge or a sub-agent."""

import traceback
from dataclasses import replace
from pathlib import Path

from agent.code_agent import GaiaCodeAgent
from agent.models.faults import ModelError
from agent.runtime.assignment import Assignment
from agent.runtime.limits import LimitReached, Paused
from agent.runtime.prompts import render
from agent.stages import report
from agent.stages.answer_form import form_problems
from agent.task import Result
from settings import UserError


def run_agent(agent_class: type[GaiaCodeAgent], assignment: Assignment) -> tuple[GaiaCodeAgent, Result]:
    """Return the agent, whose sandbox has then ended, and the result of its loop."""
    with agent_class(assignment) as agent:
        result = agent.run_as_smolagents(lambda: _loop_or_earlier_answer(agent))
        files = agent.python_executor.files_written()
    return agent, replace(result, files=files, workspace=assignment.folder.path, work=tuple(agent.steps))


def _loop_or_earlier_answer(agent: GaiaCodeAgent) -> Result:
    """Run the loop. If the model fails while it corrects an answer, that answer stands."""
    try:
        return _answer_with_every_message(agent)
    except ModelError:
        if not agent.checker.reviewed:
            raise
    except Paused:
        if form_problems(agent.checker.best.answer, agent.question):
            raise  # resuming the run will correct it
    except UserError:
        raise
    except Exception as error:
        raise _with_place_in_own_code(error, agent) from None
    return agent.checker.best


def _with_place_in_own_code(error: Exception, agent: GaiaCodeAgent) -> Exception:
    """Return an error that names the line of the user's subclass or callback where it arose, if it did."""
    own_code: list[object] = [each for each in type(agent).__mro__ if issubclass(each, GaiaCodeAgent)]
    for callbacks in agent.assignment.step_callbacks.values():
        own_code += callbacks
    own_modules = {getattr(each, "__module__", None) for each in own_code}
    for frame, line_number in reversed(list(traceback.walk_tb(error.__traceback__))):
        module = frame.f_globals.get("__name__", "")
        if module in own_modules and not module.startswith("agent."):
            place = f"line {line_number} of {Path(frame.f_code.co_filename).name}, in {frame.f_code.co_name}"
            return UserError(f"{type(error).__name__}: {error} (at {place})")
    return error


def _answer_with_every_message(agent: GaiaCodeAgent) -> Result:
    """Run the loop, and explain its answer if a report is wanted. A late message from the user reopens it."""
    while True:
        result = _loop_or_best_answer(agent)
        if _is_reopened(agent):
            continue
        if not (agent.assignment.writes_report and result.answer):
            return result
        result = report.explain(result, agent)
        if report.NOT_EXPLAINED in result.doubts or not _is_reopened(agent):
            return result


def _is_reopened(agent: GaiaCodeAgent) -> bool:
    """Whether a new message has come. Once time or the budget is spent, it is left for the next question."""
    if agent.is_at_a_limit or not agent.listen():
        return False
    agent.tell(render("answer_is_outdated"))
    return True


def _loop_or_best_answer(agent: GaiaCodeAgent) -> Result:
    """Run the loop. If time or the budget runs out, ask for the best answer so far."""
    try:
        result = agent.loop()
    except LimitReached as limit:
        agent.stop_at(limit)
        agent.listen()
        result = agent.give_best_answer(limit.reason)
    if not isinstance(result, Result):
        raise UserError(
            f"{type(agent).__name__} returned {type(result).__name__}, and not a Result. `loop` and "
            '`give_best_answer` can return `self.checker.best`, `self.result("final")`, or for no answer, '
            '`Result("no_answer", error="Why not.")`.'
        )
    return result
