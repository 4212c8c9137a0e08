"""Asks a model for a word problem's steps. The model never gives the answer itself."""

import re
from collections.abc import Callable

from pydantic import BaseModel, Field, NonNegativeInt, ValidationError

from agent.arithmetic.plan import MAX_STEPS, BadPlan, Declined, Step
from agent.models.messages import Message, Request
from agent.runtime.prompts import render
from agent.task import Reply


class _Step(BaseModel, coerce_numbers_to_str=True):
    expression: str = Field(max_length=1000)
    places: NonNegativeInt | None = None


class _Plan(BaseModel):
    steps: list[_Step] = Field([], max_length=MAX_STEPS)
    decline: str | None = None


class ModelPlanner:
    """One problem's conversation, so that a new plan is made knowing what was wrong with the last."""

    def __init__(self, problem: str, ask: Callable[[Request], Reply], think: bool) -> None:
        self._ask, self._think = ask, think
        self._messages = [Message("system", render("arithmetic_plan")), Message("user", problem)]

    def __call__(self, fault: str | None) -> list[Step]:
        if fault:
            self._messages.append(Message("user", render("arithmetic_replan", fault=fault)))
        reply = self._ask(Request(lambda _: list(self._messages), think=self._think)).text
        self._messages.append(Message("assistant", reply or "(nothing)"))
        written = re.match(r"(?s)[^{]*+(\{.*\})", reply)
        try:
            plan = _Plan.model_validate_json(written[1] if written else "")
        except ValidationError:
            raise BadPlan("the reply is not one JSON object of the form that was asked for") from None
        if plan.decline:
            raise Declined(plan.decline[:300].rstrip("."))
        if not plan.steps:
            raise BadPlan("the plan has no steps")
        return [Step(step.expression, step.places) for step in plan.steps]
