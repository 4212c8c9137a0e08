"""How our agent answers: solve, review, and retry with what was wrong. A vote does that several times."""

from dataclasses import replace

from agent import checks, hints
from agent.code_agent import Solver
from agent.events import Event
from agent.job import Job
from agent.limits import LimitReached, Paused
from agent.models.router import ModelError
from agent.prompts import render
from agent.reviews import REVIEWS
from agent.solver import Answerer
from agent.subagents import subagents
from agent.task import Answer
from agent.toolbox import attach, tool_context
from agent.vote import vote
from tools.files.names import file_kind

_SHAPE_AN_ATTEMPT = """
    agent_max_steps pipeline_depth stages_on stages_off vote_runs step_timeout_seconds sandbox_memory_mb
"""


class Pipeline(Answerer):
    def _answer(self, job: Job) -> Answer:
        return vote(job, _attempt) if job.has("vote") else _attempt(job)

    def _description(self) -> Event:
        return {"settings": {name: getattr(self.settings, name) for name in _SHAPE_AN_ATTEMPT.split()}}


def _attempt(job: Job) -> Answer:
    question = job.question
    with tool_context(job) as context:
        files = [(name, file_kind(name)) for name in attach(job, context)]
        task = render(
            "task", question=question.text, files=files, missing=question.missing, hints=hints.recall(job)
        )
        with Solver(job, context, subagents(job, context, files) if job.has("subagents") else ()) as solver:
            answer = _improve(job, solver, solver.solve(task, plan=job.has("plan")))
    if not checks.is_usable(answer.text, question.text):
        reason = "no_answer" if answer.stop_reason == "final" else answer.stop_reason
        return replace(answer, stop_reason=reason, text="", error="The model gave no usable answer.")
    if answer.stop_reason == "final":
        hints.remember(job, solver.toolbox.calls)
    return answer


def _improve(job: Job, solver: Solver, best: Answer) -> Answer:
    """Whatever goes wrong from here on, a sound answer in hand is kept."""
    try:
        for round_ in range(3 if job.has("correct") else 1):
            objections = _objections(job, solver, best, round_)
            job.trace("review", answer=best.text, objections=objections)
            if not objections:
                break
            solver.think = job.settings.think_mode != "off"
            if solver.steps_left:
                new = solver.solve(render("retry", answer=best.text[:500] or "(empty)", problems=objections))
            else:
                new = solver.best_answer(best.stop_reason, " ".join(objections))
            insisted = new.text == best.text
            best = _better(best, new, job.question.text)
            if insisted:
                break
    except (ModelError, LimitReached):
        pass
    except Paused:
        if checks.problems(best.text, job.question.text):
            raise  # resuming will mend it
    return best


def _objections(job: Job, solver: Solver, answer: Answer, round_: int) -> list[str]:
    question = job.question.text
    found = checks.problems(answer.text, question) if job.has("verify") else []
    if solver.steps_left and checks.is_usable(answer.text, question):
        reviews = (review for stage, review in REVIEWS.items() if job.has(stage))
        found += filter(None, (review(solver, answer, round_) for review in reviews))
    return found


def _better(old: Answer, new: Answer, question: str) -> Answer:
    """To replace an answer, a retry must have fewer faults, or be sound and finished."""

    def faults(answer: Answer) -> float:
        usable = checks.is_usable(answer.text, question)
        return len(checks.problems(answer.text, question)) if usable else float("inf")

    return new if faults(new) < faults(old) or (not faults(new) and new.stop_reason == "final") else old
