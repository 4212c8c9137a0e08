"""Plans a word problem, then calculates and verifies one line of the plan at a time."""

import decimal
import re
import time
from collections.abc import Mapping
from decimal import Decimal
from fractions import Fraction

from agent.arithmetic import exact, planner
from agent.arithmetic.model_planner import ModelPlanner
from agent.arithmetic.plan import BadPlan, Calculation, Declined, result_name
from agent.runtime.attempt import Attempt
from agent.runtime.events import StepEvent, ToolEvent, Trace
from agent.runtime.router_model import RouterModel
from agent.task import Question, Result
from tools import ToolError
from tools.support.calculator import DIGITS, evaluate

MODEL_PLANS = 3
_RESULT_NAME = re.compile(r"\bs[0-9]+")  # s1


def solve_word_problem(question: Question, attempt: Attempt, model: RouterModel) -> Result:
    """Answer a word problem, or decline it. Rules make the plan, or the model does if SOLVER says so."""
    try:
        if question.attachments or question.missing:
            raise Declined("it cannot read attachments")
        if attempt.settings.solver == "model-planner":
            return _solve_with_model(question.text, attempt, model.for_attempt(attempt))
        return _solve_by_rules(question.text, attempt)
    except Declined as reason:
        attempt.trace.note("decline", reason=str(reason))
        return Result("no_answer", error=f"The solver declines: {reason}.")


def _solve_by_rules(problem: str, attempt: Attempt) -> Result:
    try:
        return _carry_out(planner.plan(problem), attempt)
    except BadPlan as error:
        attempt.trace.note("bad_plan", reason=str(error))
        raise Declined(str(error)) from None  # the rules would only give the same plan again


def _solve_with_model(problem: str, attempt: Attempt, model: RouterModel) -> Result:
    model_planner = ModelPlanner(problem, model.ask, think=attempt.settings.think_mode != "off")
    fault = None
    for _ in range(MODEL_PLANS):
        try:
            return _carry_out(model_planner.plan(fault), attempt)
        except BadPlan as error:
            fault = str(error)
            attempt.trace.note("bad_plan", reason=fault)
    raise Declined(fault)


def _carry_out(plan: list[Calculation], attempt: Attempt) -> Result:
    """Do a plan's calculations in order, and return the last result as the answer."""
    calculations = {result_name(position): each for position, each in enumerate(plan, 1)}
    plan_text = "\n".join(f"{name} = {each}" for name, each in calculations.items())
    attempt.trace.note("plan", text=plan_text)

    worksheet = _Worksheet(attempt.trace)
    for name, calculation in calculations.items():
        attempt.limits.check()
        line = f"{name} = {calculation}"
        start = time.monotonic()
        try:
            result = worksheet.work_out(name, calculation)
        except BadPlan as error:
            raise BadPlan(f"in {line}, {error}") from None
        event = StepEvent(
            type="step",
            thought="",
            code=line,
            observation=f"{result:f}",
            digest=None,
            final=name == result_name(len(plan)),
            seconds=_seconds_since(start),
        )
        attempt.trace.add(event)

    if result.adjusted() >= DIGITS:
        raise BadPlan(f"the answer has more than the calculator's {DIGITS} digits")
    answer = f"{result:f}"
    return Result("final", answer=answer, raw_answer=answer, plan=plan_text)


class _Worksheet:
    """The results so far, by name: as the calculator gave them, and as exact fractions."""

    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        self._decimals: dict[str, Decimal] = {}
        self._fractions: dict[str, Fraction] = {}

    def work_out(self, name: str, calculation: Calculation) -> Decimal:
        """Return the calculator's result, and keep it under `name`. Raise BadPlan unless it is verified."""
        exact_value = exact.value_of(calculation, self._fractions)
        as_decimals = {earlier: f"({value:f})" for earlier, value in self._decimals.items()}
        as_fractions = {earlier: f"({value})" for earlier, value in self._fractions.items()}
        # The second try is for when the rounding of an earlier result shows, as in 1 / 3 * 3.
        for earlier_results in (as_decimals, as_fractions):
            expression = _with_results(calculation.expression, earlier_results)
            result = self._use_calculator(expression, calculation.places)
            passed = result is not None and exact.agrees(result, exact_value)
            self._trace.note("verify", step=name, exact=str(exact_value), passed=passed)
            if passed and result is not None:
                self._decimals[name] = result
                self._fractions[name] = exact_value
                return result
        raise BadPlan("the calculator and the verifier disagree")

    def _use_calculator(self, expression: str, places: int | None) -> Decimal | None:
        """Return an expression's value, or None if it has none. The call goes into the trace."""
        start = time.monotonic()
        result = None
        shown = None
        error = None
        try:
            result = _rounded(evaluate(expression), places)
            shown = f"{result:f}"
        except ToolError as problem:
            error = str(problem)
        except decimal.InvalidOperation:
            error = f"That many places need more than {DIGITS} digits."
        event = ToolEvent(
            type="tool",
            name="calculate",
            args=[expression],
            kwargs={},
            result=shown,
            error=error,
            made={},
            seconds=_seconds_since(start),
        )
        self._trace.add(event)
        return result


def _with_results(expression: str, results: Mapping[str, str]) -> str:
    """Return an expression with each earlier result written in place of its name."""
    return _RESULT_NAME.sub(lambda name: results.get(name[0], name[0]), expression)


def _rounded(value: Decimal, places: int | None) -> Decimal:
    if places is None:
        return value
    context = decimal.Context(prec=DIGITS, rounding=decimal.ROUND_HALF_UP)
    rounded = context.quantize(value, Decimal(f"1e-{places}"))
    return context.plus(rounded)  # turns -0 into 0


def _seconds_since(start: float) -> float:
    return round(time.monotonic() - start, 3)
