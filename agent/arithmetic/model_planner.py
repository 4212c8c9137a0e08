"""Asks a model for a word problem's plan. The model never gives the answer itself."""

import re
from collections.abc import Callable

from pydantic import BaseModel, Field, NonNegativeInt, ValidationError

from agent.arithmetic.plan import BadPlan, Calculation, Declined
from agent.models.messages import Message, Request
from agent.runtime.prompts import render
from agent.task import Reply

_MAX_CALCULATIONS = 100
_MAX_REASON_CHARS = 300
_JSON_OBJECT = re.compile(r"(?s)[^{]*+(\{.*\})")  # Here it is: {"steps": []}


class _WrittenCalculation(BaseModel, coerce_numbers_to_str=True):
    expression: str = Field(max_length=1000)
    places: NonNegativeInt | None = None


class _WrittenPlan(BaseModel):
    """The JSON that the prompt `arithmetic_plan` asks for."""

    steps: list[_WrittenCalculation] = Field([], max_length=_MAX_CALCULATIONS)
    decline: str | None = None


class ModelPlanner:
    """One problem's conversation, so that a new plan is made knowing what was wrong with the last."""

    def __init__(self, problem: str, ask: Callable[[Request], Reply], think: bool) -> None:
        self._ask = ask
        self._think = think
        self._messages = [Message("system", render("arithmetic_plan")), Message("user", problem)]

    def plan(self, fault: str | None) -> list[Calculation]:
        """Ask for a plan. `fault` is what was wrong with the last one, if there was one."""
        if fault:
            self._messages.append(Message("user", render("arithmetic_replan", fault=fault)))
        request = Request(lambda _token_budget: list(self._messages), think=self._think)
        reply = self._ask(request).text
        self._messages.append(Message("assistant", reply or "(nothing)"))
        return _read_plan(reply)


def _read_plan(reply: str) -> list[Calculation]:
    """Return the plan in a reply. Raise Declined if the model declines, and BadPlan if there is no plan."""
    found = _JSON_OBJECT.match(reply)
    try:
        written = _WrittenPlan.model_validate_json(found[1] if found else "")
    except ValidationError:
        raise BadPlan("the reply is not one JSON object of the form that was asked for") from None
    if written.decline:
        raise Declined(written.decline[:_MAX_REASON_CHARS].rstrip("."))
    if not written.steps:
        raise BadPlan("the plan has no steps")
    return [Calculation(each.expression, each.places) for each in written.steps]
