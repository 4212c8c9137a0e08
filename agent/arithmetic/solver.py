"""Plans a word problem, then calculates and verifies one step at a time."""

import decimal
import re
import time
from decimal import Decimal
from fractions import Fraction

from agent.arithmetic import exact, planner
from agent.arithmetic.model_planner import ModelPlanner
from agent.arithmetic.plan import BadPlan, Declined, Step
from agent.events import Event, Trace
from agent.job import Job
from agent.limits import Control
from agent.solver import AT_ONCE, Answerer
from agent.task import Answer
from tools import ToolError
from tools.calculator import DIGITS, evaluate

MODEL_PLANS = 3


class ArithmeticAgent(Answerer):
    """The rules plan, unless `settings.solver` is "model-planner"."""

    def prepare(self) -> int:
        return super().prepare() if self.settings.solver == "model-planner" else AT_ONCE

    def _description(self) -> Event:
        return {"solver": self.settings.solver}

    def _answer(self, job: Job) -> Answer:
        try:
            if job.question.attachments or job.question.missing:
                raise Declined("it cannot read attachments")
            return self._plan_and_work(job)
        except Declined as reason:
            job.trace("decline", reason=str(reason))
            return Answer("no_answer", error=f"The solver declines: {reason}.")

    def _plan_and_work(self, job: Job) -> Answer:
        problem, trace, model, fault = job.question.text, job.trace, None, None
        if self.settings.solver == "model-planner":
            model = ModelPlanner(problem, job.ask, think=self.settings.think_mode != "off")
        for _ in range(MODEL_PLANS if model else 1):  # the rules would only give the same plan again
            try:
                steps = model(fault) if model else planner.plan(problem)
                plan = "\n".join(f"s{number} = {step}" for number, step in enumerate(steps, 1))
                trace("plan", text=plan)
                text = _work(steps, job.control, trace)
                return Answer("final", text, text, plan=plan)
            except BadPlan as error:
                fault = str(error)
                trace("bad_plan", reason=fault)
        raise Declined(fault)


def _work(steps: list[Step], control: Control, trace: Trace) -> str:
    results: dict[str, Decimal] = {}
    values: dict[str, Fraction] = {}
    for number, step in enumerate(steps, 1):
        control.check()
        name, start = f"s{number}", time.monotonic()
        try:
            value = exact.value_of(step, values)
            result = _verified(name, step, value, (results, values), trace)
        except BadPlan as error:
            raise BadPlan(f"in {name} = {step}, {error}") from None
        results[name], values[name] = result, value
        seconds, final = round(time.monotonic() - start, 3), number == len(steps)
        trace(
            "step",
            thought="",
            code=f"{name} = {step}",
            observation=f"{result:f}",
            final=final,
            seconds=seconds,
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
    """Earlier results go in as the calculator gave them; if their rounding shows, again as fractions."""
    for earlier in forms:
        written = {
            key: f"({each:f})" if isinstance(each, Decimal) else f"({each})" for key, each in earlier.items()
        }
        pieces = re.split(r"\b(s[0-9]+)", step.expression)
        result = _calculate("".join(written.get(piece, piece) for piece in pieces), step.places, trace)
        passed = result is not None and exact.agrees(result, value)
        trace("verify", step=name, exact=str(value), passed=passed)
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
    trace("tool", name="calculate", args=[expression], kwargs={}, result=shown, error=error, seconds=seconds)
    return result
