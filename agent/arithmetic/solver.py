"""Plans a word problem, then calculates and verifies one step at a time."""

import decimal
import re
import time
from decimal import Decimal
from fractions import Fraction

from agent.arithmetic import exact, planner
from agent.arithmetic.model_planner import ModelPlanner
from agent.arithmetic.plan import BadPlan, Declined, Step
from agent.runtime.attempt import Attempt
from agent.runtime.events import StepEvent, ToolEvent, Trace
from agent.runtime.limits import Limits
from agent.runtime.router_model import RouterModel
from agent.task import Question, Result
from tools import ToolError
from tools.support.calculator import DIGITS, evaluate

MODEL_PLANS = 3


def solve_word_problem(question: Question, attempt: Attempt, model: RouterModel) -> Result:
    """Answer a word problem, or decline it. Rules make the plan, or the model does if SOLVER says so."""
    try:
        if question.attachments or question.missing:
            raise Declined("it cannot read attachments")
        return _plan_and_work(question.text, attempt, model.for_attempt(attempt, question))
    except Declined as reason:
        attempt.trace.note("decline", reason=str(reason))
        return Result("no_answer", error=f"The solver declines: {reason}.")


def _plan_and_work(problem: str, attempt: Attempt, model: RouterModel) -> Result:
    settings, ask_for_plan, fault = attempt.settings, None, None
    if settings.solver == "model-planner":
        ask_for_plan = ModelPlanner(problem, model.ask, think=settings.think_mode != "off")
    for _ in range(MODEL_PLANS if ask_for_plan else 1):  # the rules would only give the same plan again
        try:
            steps = ask_for_plan(fault) if ask_for_plan else planner.plan(problem)
            plan = "\n".join(f"s{number} = {step}" for number, step in enumerate(steps, 1))
            attempt.trace.note("plan", text=plan)
            text = _work(steps, attempt.limits, attempt.trace)
            return Result("final", text, text, plan=plan)
        except BadPlan as error:
            fault = str(error)
            attempt.trace.note("bad_plan", reason=fault)
    raise Declined(fault)


def _work(steps: list[Step], limits: Limits, trace: Trace) -> str:
    """Calculate the steps in order, and return the last result."""
    results: dict[str, Decimal] = {}
    values: dict[str, Fraction] = {}
    for number, step in enumerate(steps, 1):
        limits.check()
        name, start = f"s{number}", time.monotonic()
        try:
            value = exact.value_of(step, values)
            result = _verified(name, step, value, (results, values), trace)
        except BadPlan as error:
            raise BadPlan(f"in {name} = {step}, {error}") from None
        results[name], values[name] = result, value
        seconds, final = round(time.monotonic() - start, 3), number == len(steps)
        code, shown = f"{name} = {step}", f"{result:f}"
        trace.add(
            StepEvent(type="step", thought="", code=code, observation=shown, final=final, seconds=seconds)
        )
    if result.adjusted() >= DIGITS:
        raise BadPlan(f"the answer has more than the calculator's {DIGITS} digits")
    return f"{result:f}"


def _verified(
    name: str,
    step: Step,
    value: Fraction,
    forms: tuple[dict[str, Decimal], dict[str, Fraction]],
    trace: Trace,
) -> Decimal:
    """Return the calculator's result for a step, provided that it agrees with the exact `value`.

    Earlier results go in as the calculator gave them, and if their rounding shows, again as fractions.
    """
    for earlier in forms:
        written = {
            key: f"({each:f})" if isinstance(each, Decimal) else f"({each})" for key, each in earlier.items()
        }
        pieces = re.split(r"\b(s[0-9]+)", step.expression)
        result = _calculate("".join(written.get(piece, piece) for piece in pieces), step.places, trace)
        passed = result is not None and exact.agrees(result, value)
        trace.note("verify", step=name, exact=str(value), passed=passed)
        if passed and result is not None:
            return result
    raise BadPlan("the calculator and the verifier disagree")


def _calculate(expression: str, places: int | None, trace: Trace) -> Decimal | None:
    start, result, error = time.monotonic(), None, None
    try:
        result = evaluate(expression)
        if places is not None:
            context = decimal.Context(prec=DIGITS, rounding=decimal.ROUND_HALF_UP)
            result = context.plus(context.quantize(result, Decimal(f"1e-{places}")))  # plus turns -0 into 0
    except ToolError as problem:
        error = str(problem)
    except decimal.InvalidOperation:
        result, error = None, f"That many places need more than {DIGITS} digits."
    shown, seconds = None if result is None else f"{result:f}", round(time.monotonic() - start, 3)
    trace.add(
        ToolEvent(
            type="tool",
            name="calculate",
            args=[expression],
            kwargs={},
            result=shown,
            error=error,
            seconds=seconds,
        )
    )
    return result
