"""The agent's loop. To change it, write a subclass and pass it in: `GaiaAgent(agent_class=MyAgent)`.

    class Impatient(GaiaCodeAgent):
        def steps_left(self):
            errors = [step for step in self.steps[-2:] if step.error]
            if len(errors) == 2:  # two in a row
                return 0
            return super().steps_left()

Replace `loop` itself, or any method that it calls. To do something between two steps, extend `ask_model`.
Each question gets a new agent, so a subclass can keep what it likes on `self`. Limits, the trace, resuming
and replay go on working.
"""

from dataclasses import replace

from agent import history
from agent.models.messages import Purpose
from agent.runtime.assignment import Assignment
from agent.runtime.base_agent import BaseAgent
from agent.runtime.prompts import render
from agent.stages.answer_form import form_problems
from agent.stages.checker import AnswerChecker
from agent.task import Reply, Result, Step, StopReason
from scoring import normalize_answer

PATIENCE = 3
"""After this many steps in a row that printed nothing new, the agent is going in circles."""
STEPS_AFTER_A_MESSAGE = 5
"""When the user sends a message, the agent has at least this many steps left to act on it."""


class GaiaCodeAgent(BaseAgent):
    """A smolagents CodeAgent for one question. Its code runs in real Python, in a sandbox.

    Besides smolagents' own `memory`, `tools` and `model`, a subclass can use:

        self.question       the question's text
        self.settings       the Settings of this run
        self.steps          each Step so far (task.py), oldest first
        self.max_steps      how many steps it may take
        self.checker.best   the best answer that has been checked, as a Result
        self.result(why)    the newest answer, unchecked, as a Result; `why` is its stop_reason
        self.tell(text)     add a message to the conversation; the model reads it with its next request
        self.ask(text)      ask the model now, for words and no code; returns its reply, and keeps both in
                            the conversation. It does not count as a step.

    The `send...` methods make one request and keep nothing of it. The `remember...` methods write to
    smolagents' memory and to the trace.
    """

    def __init__(self, assignment: Assignment) -> None:
        super().__init__(assignment)
        self.checker = AnswerChecker(self)

    def loop(self) -> Result:
        """Take steps until an answer passes the checks, or no step is left.

        If time or the budget runs out on the way, the loop is broken off, and `give_best_answer` is called.
        """
        while self.steps_left() > 0:
            if self.plan_is_due():
                self.make_plan()
            reply = self.ask_model()
            step = self.run_code(reply)
            self.record(step)
            if step.is_final:
                objection = self.check_answer(step)
                if not objection:
                    return self.checker.best
                self.tell(objection)
        return self.give_best_answer("max_steps")

    def steps_left(self) -> int:
        """Return how many more steps may be taken. At 0 the agent gives up, and gives its best answer."""
        return self.max_steps - len(self.steps)

    def plan_is_due(self) -> bool:
        """Whether to plan before the next step: at the start, and then every `planning_interval` steps."""
        if not self.planning_interval or self.checker.has_objected:  # a correction needs no new plan
            return False
        return len(self.steps) % self.planning_interval == 0

    def make_plan(self) -> None:
        """Have the model write a plan, or revise its plan, and add that to the conversation."""
        if self.steps:
            reply = self.send(
                render("planning.revise", steps_left=self.steps_left()),
                system_prompt=render("planning.reviser"),
            )
        else:
            tools = {**self.tools, **self.managed_agents}
            reply = self.send_alone(render("planning.first", task=self.task, tools=tools))
        self.remember_plan(reply)

    def ask_model(self) -> Reply:
        """Send the conversation so far, and return the model's next thought and code."""
        self.listen()
        advice = ""
        if self.steps and self.steps_left() == 1:
            advice = render("last_step")
        elif self.purpose() in ("plan", "unstick") and self.model.has_strong(self.purpose()):
            advice = render(f"strong_model.{self.purpose()}")
        return self.send_for_step(advice)

    def run_code(self, reply: Reply) -> Step:
        """Run the reply's code in the sandbox, and return what it did. Variables last from step to step."""
        if not reply.code:
            return Step(reply)
        step: Step = self.python_executor.run(reply)
        return step

    def record(self, step: Step) -> None:
        """Add a step to `steps`, to the conversation and to the trace, and call the step callbacks."""
        step = replace(step, told=self.told_since_last_step())
        self.steps.append(step)
        self.remember(step)

        # An agent that still finds new things earns one more step at a time, up to the setting STEP_CEILING.
        is_at_last_step = len(self.steps) == self.max_steps - 1
        may_go_on = self.max_steps < self.settings.most_steps
        if is_at_last_step and may_go_on and self.steps_without_news() < PATIENCE:
            self.max_steps += 1

    def check_answer(self, step: Step) -> str | None:
        """Return what to tell the model about the step's answer, or None if the answer passes."""
        if self.listen():
            return render("answer_is_outdated")
        refusal = self.checker.run_own_checks(step.answer)  # your final_answer_checks
        if refusal:
            return refusal
        result = self.result("final")
        skipped_step = self.checker.run_evidence_check(result)  # a guess goes back once
        if skipped_step:
            return skipped_step
        objections = self.checker.review(result)  # the CHECKS in checks.py
        if objections:
            return render("retry", answer=self.checker.best.answer[:500], problems=objections)
        return None

    def listen(self) -> bool:
        """Tell the model what the user has sent while it worked. Return whether there was anything."""
        messages = self.take_messages()
        if messages:
            self.tell(messages)
            self.max_steps = max(self.max_steps, len(self.steps) + STEPS_AFTER_A_MESSAGE)
            self.checker = AnswerChecker(self)  # any answer so far was to another question
        return bool(messages)

    def give_best_answer(self, reason: StopReason) -> Result:
        """Ask for the best answer from what was found, once no step is left or a limit is reached.

        To give no answer rather than a guess, return `Result("no_answer", error="Why not.")` instead.
        """
        objections = self.checker.objections  # to an answer that there was no step left to correct
        while True:
            step = self.ask_for_best_answer(objections)
            self.steps.append(step)
            if step.answer is not None:
                self.checker.run_own_checks(step.answer)  # it is too late to refuse it, but it is marked
            objections = self.checker.review(self.result(reason))
            if not objections:  # the checker objects to one answer at most, or three with the stage `correct`
                return self.checker.best

    def ask_for_best_answer(self, objections: list[str]) -> Step:
        """Make one more request, outside the limits. The step's `answer` is None if it brings none."""
        with self.attempt.limits.overtime():
            reply = self.send_for_answer(render("best_answer", problems=objections))
            if reply.code and "final_answer" in reply.code:
                return self.run_code(reply)
        if reply.code:
            return Step(reply)

        # A reply in words replaces an earlier answer only if it has the right form.
        is_well_formed = not form_problems(normalize_answer(reply.text, self.question), self.question)
        if is_well_formed or history.last_answer(self.steps) is None:
            return Step(reply, answer=reply.text)
        return Step(reply)

    # How each request is made.

    def purpose(self) -> Purpose:
        """Say what the next step is for. On a free key, a strong model takes all but the routine steps."""
        if not self.steps:
            return "plan"
        is_correction = self.steps[-1].is_final
        is_stuck = self.is_repeating() or self.steps_without_news() >= PATIENCE - 1
        if is_correction or is_stuck:
            return "unstick"
        return "routine"

    def should_think(self) -> bool:
        """Whether a reasoning model may think before it replies, which is slower and costs more."""
        if self.settings.think_mode == "auto":
            return self.checker.has_objected or not self.assignment.question.is_plain_lookup
        return self.settings.think_mode == "on"

    def is_repeating(self) -> bool:
        """Whether the agent has just repeated an earlier step. The model then samples more freely."""
        return history.is_repeating(self.steps)

    def steps_without_news(self) -> int:
        """Return how many of the last steps printed nothing that had not been seen before."""
        return history.steps_without_news(self.steps)
