"""Plans a word problem, then calculates and verifies one step at a time."""

import decimal
import functools
import re
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable
from decimal import Decimal
from fractions import Fraction

from agent.arithmetic import exact, planner
from agent.arithmetic.model_planner import ModelPlanner
from agent.arithmetic.plan import BadPlan, Declined, Step
from agent.control import Control, LimitReached, Paused, Spending, Stopped
from agent.models.router import ModelError, Router
from agent.task import Answer, Outcome, Question
from agent.trace import Event, Trace
from settings import Settings, UserError
from tools import ToolError
from tools.calculator import DIGITS, evaluate

MODEL_PLANS = 3
_AT_ONCE = 8


class ArithmeticAgent:
    """The rules plan, unless `settings.solver` is "model-planner". Safe to call from many threads."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.spending = Spending()
        self._router = Router(settings) if settings.solver == "model-planner" else None

    def prepare(self) -> int:
        return 1 if self._router and self._router.main().provider.local else _AT_ONCE

    def solve(
        self,
        question: Question,
        on_event: Callable[[Event], None] = lambda _: None,
        stop: threading.Event | None = None,
        attempt_number: int = 1,
        interrupted: Iterable[Event] = (),
    ) -> Outcome:
        """How it ended and what it cost. An interrupted attempt starts again."""
        start, counts, models = time.monotonic(), Counter[str](), dict[str, None]()

        def record(event: Event) -> None:
            counts[event["type"]] += 1
            if event["type"] == "model":
                models[event["model"]] = None
            on_event(event)

        spent = Spending(parent=self.spending)
        control = Control(self.settings, spent, stop or threading.Event())
        trace = Trace(self.settings, record, question.task_id, attempt_number)
        try:
            question.check(self.settings)
            files = [path.name for path in question.attachments]
            trace("start", question=question.text, files=files, solver=self.settings.solver)
            answer = self._answer(question, control, trace)
            trace("answer", raw=answer.raw, text=answer.text, stop_reason=answer.stop_reason)
        except Stopped:
            answer = Answer("stopped", error="Stopped before it had an answer.")
        except Paused as pause:
            answer = Answer("paused", error=self.settings.redact(pause))
        except (ModelError, UserError) as error:
            answer = Answer("exception", error=self.settings.redact(error))
        tokens, seconds = (spent.input_tokens, spent.output_tokens), time.monotonic() - start
        return Outcome(answer, counts["step"], counts["tool"], *tokens, spent.cost, seconds, tuple(models))

    def _answer(self, question: Question, control: Control, trace: Trace) -> Answer:
        try:
            if question.attachments or question.missing:
                raise Declined("it cannot read attachments")
            return self._plan_and_work(question.text, control, trace)
        except Declined as reason:
            trace("decline", reason=str(reason))
            return Answer("no_answer", error=self.settings.redact(f"The solver declines: {reason}."))
        except LimitReached as limit:
            return Answer("timeout" if str(limit) == "timeout" else "budget", error=f"It hit its {limit}.")

    def _plan_and_work(self, problem: str, control: Control, trace: Trace) -> Answer:
        model, fault = None, None
        if self._router:
            ask = functools.partial(self._router.ask, control=control, trace=trace)
            model = ModelPlanner(problem, ask, think=self.settings.think_mode != "off")
        for _ in range(MODEL_PLANS if model else 1):  # the rules would only give the same plan again
            try:
                steps = model(fault) if model else planner.plan(problem)
                plan = "\n".join(f"s{number} = {step}" for number, step in enumerate(steps, 1))
                trace("plan", text=plan)
                text = _work(steps, control, trace)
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
