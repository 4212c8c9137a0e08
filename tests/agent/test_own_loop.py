"""What the course teaches works here: checks, plans, one's own loop, streaming and OpenTelemetry."""

import json
import sys
import types
from pathlib import Path

import pytest
from smolagents import ActionStep, FinalAnswerStep, LogLevel, TaskStep, ToolCallingAgent, tool

from agent import GaiaAgent, GaiaCodeAgent, Result, RouterModel, Step, checks
from agent.models import embedded
from agent.models.messages import Completion
from agent.runtime.replay import Recording
from settings import Settings, UserError
from tests.fakes.model import KEY, code, completion, error, final, text_of


def is_even(final_answer, memory, agent):
    """The answer must be an even number."""
    return int(final_answer) % 2 == 0


def raises_unless_even(final_answer, agent_memory):  # the course's own checks take no agent
    if int(final_answer) % 2:
        raise ValueError(f"{final_answer} is odd")
    return True


@pytest.mark.parametrize(
    ("check", "said"),
    [
        (is_even, "the check is_even: The answer must be an even number."),
        (raises_unless_even, "the check raises_unless_even: 3 is odd"),
        (lambda answer: answer == 4, "the check <lambda>."),
    ],
)
def test_a_check_that_refuses_has_the_model_try_again(model, solve, check, said):
    fake = model(final(3), final(3), final(3), final(4))
    result = solve(GaiaAgent(fake.settings(), final_answer_checks=[check]))
    assert (result.answer, result.stop_reason, result.steps) == ("4", "final", 4)
    assert said in fake.last_message()
    assert "unchanged" not in fake.last_message()


def test_a_check_gets_the_value_the_memory_and_the_agent(model, solve):
    seen = []

    def check(final_answer, memory, agent=None):
        seen.append((final_answer, [step.code_action for step in memory.steps[1:]], agent.question))
        return True

    solve(GaiaAgent(model(code("print(1)"), final([1, 2])).settings(), final_answer_checks=[check]))
    assert seen == [([1, 2], ["print(1)", "final_answer([1, 2])"], "What is it?")]


def test_a_check_that_is_never_passed_does_not_lose_the_question(model, solve):
    fake = model(final(3))
    result = solve(GaiaAgent(fake.settings(), final_answer_checks=[is_even], max_steps=2))
    assert (result.answer, result.stop_reason) == ("3", "max_steps")
    assert "one of your checks refused it" in result.doubts
    assert "must be an even number" in fake.last_message()


def test_the_last_guess_is_checked_too(model, solve):
    fake = model(final(3), "FINAL ANSWER: 99")
    result = solve(GaiaAgent(fake.settings(), final_answer_checks=[is_even], max_steps=1))
    assert result.answer == "99" and "one of your checks refused it" in result.doubts


@pytest.mark.parametrize(
    ("check", "said"),
    [
        (lambda answer: answer.isdigit(), "failed with AttributeError"),
        (lambda answer: None, "return True"),
        (lambda answer: "It must be even", "which accepts"),
    ],
)
def test_a_slip_in_a_check_is_told_to_the_user(model, solve, check, said):
    with pytest.warns(UserWarning, match=said):
        solve(GaiaAgent(model(final(3)).settings(), final_answer_checks=[check], max_steps=1))


def test_a_refusal_replays_without_the_check_and_is_not_asked_again_on_resume(model, solve):
    calls = []

    def counted(final_answer):
        calls.append(final_answer)
        return final_answer == 4

    fake = model(final(3), error("openai", 402, "No credit"), final(4))
    assert solve(GaiaAgent(fake.settings(), final_answer_checks=[counted])).stop_reason == "paused"
    paused = Recording(solve.events)
    solve.events.clear()
    assert solve(GaiaAgent(fake.settings(), final_answer_checks=[counted]), recording=paused).answer == "4"
    assert calls == [3, 4]
    assert solve(fake.settings(), recording=Recording(list(solve.events), offline=True)).answer == "4"


def test_a_function_added_to_the_checks_gives_advice_once(model, solve, monkeypatch):
    monkeypatch.setattr(
        checks, "CHECKS", [*checks.CHECKS, lambda result, agent: "Is it a port?", lambda *_: None]
    )
    fake = model(final("Ayr"))
    assert solve(fake.settings()).answer == "Ayr"
    assert len(fake.bodies) == 2
    assert "- Is it a port?" in fake.last_message()


def test_the_planning_interval_is_smolagents(model, solve):
    steps = [code(f"print({number})") for number in range(4)]
    fake = model("Plan A", *steps[:2], "Plan B", *steps[2:], "Plan C", final(1))
    result = solve(GaiaAgent(fake.settings(), planning_interval=2))
    assert (result.steps, result.plan) == (5, "Plan C")
    assert "What is it?" in text_of(fake.bodies[0]) and "web_search" in text_of(fake.bodies[0])
    assert "Plan A" in text_of(fake.bodies[1])
    assert solve.events[0]["planning_interval"] == 2


class Reflective(GaiaCodeAgent):
    def ask_model(self):
        if self.steps and len(self.steps) % 3 == 0:
            self.ask("What have you learned?")
        return super().ask_model()


def test_a_subclass_can_ask_between_steps_and_it_replays(model, solve):
    fake = model(*[code(f"print({number})") for number in range(3)], "Not much.", final(1))
    agent = GaiaAgent(fake.settings(), agent_class=Reflective)
    assert solve(agent).steps == 4
    assert "What have you learned?" in fake.last_message(3)
    assert [message["role"] for message in fake.bodies[4]["messages"][-2:]] == ["assistant", "user"]
    assert "Not much." in text_of(fake.bodies[4])
    assert solve(agent, recording=Recording(list(solve.events), offline=True)).answer == "1"
    assert len(fake.bodies) == 5


class Impatient(GaiaCodeAgent):
    def steps_left(self):
        if any(step.error for step in self.steps):
            return 0
        return super().steps_left()


def test_a_subclass_decides_when_to_give_up(model, solve):
    fake = model(code("1 / 0"), "FINAL ANSWER: 7")
    result = solve(GaiaAgent(fake.settings(), agent_class=Impatient))
    assert (result.answer, result.steps, result.stop_reason) == ("7", 1, "max_steps")


def test_a_subclass_can_give_no_answer_and_say_why(model, solve):
    class Honest(Impatient):
        def give_best_answer(self, reason):
            return Result("no_answer", error="It failed.")

    result = solve(GaiaAgent(model(code("1 / 0")).settings(), agent_class=Honest))
    assert (result.answer, result.error, result.stop_reason) == ("", "It failed.", "no_answer")


def test_edits_that_would_have_no_effect_are_named():
    with pytest.raises(UserError, match="instructions="):
        GaiaAgent(Settings()).system_prompt = "Be brief."
    with pytest.raises(UserError, match="instructions="):
        GaiaAgent(Settings(), system_prompt="Be brief.")
    with pytest.raises(UserError, match="subclass of GaiaCodeAgent"):
        type("Mine", (GaiaAgent,), {"steps_left": lambda self: 0})
    with pytest.warns(UserWarning, match="Did you mean steps_left"):
        type("Mine", (GaiaCodeAgent,), {"step_left": lambda self: 0})


def test_what_a_callback_tells_follows_its_step_and_its_error_names_its_line(model, solve):
    fake = model(code("print(1)"), final(1))
    solve(GaiaAgent(fake.settings(), step_callbacks=[lambda step, agent: agent.tell("Hurry.")]))
    assert fake.last_message(1) == "Observation:\n1\n\nHurry."
    result = solve(GaiaAgent(fake.settings(), step_callbacks=[lambda step: step.output]))
    assert "'output'" in result.error and "test_own_loop.py" in result.error


def test_a_subclass_keeps_what_the_embedded_model_needs(solve, monkeypatch):
    bodies = []

    def chat(body, settings, limits, tell):
        bodies.append(body)
        return Completion(text=code("1 / 0") if len(bodies) == 1 else final(7))

    monkeypatch.setattr(embedded, "chat", chat)
    result = solve(GaiaAgent(Settings(llm_provider="embedded"), agent_class=Impatient))
    assert (result.answer, result.stop_reason) == ("7", "max_steps")
    assert "very short Python code" in text_of(bodies[0])


def test_a_whole_loop_of_ones_own_keeps_the_limits(model, solve):
    class Endless(GaiaCodeAgent):
        def loop(self):
            while True:
                self.record(self.run_code(self.ask_model()))

    fake = model(code("print(1)"), code("print(2)"), "FINAL ANSWER: 58")
    result = solve(GaiaAgent(fake.settings(question_token_budget=200), agent_class=Endless))
    assert (result.answer, result.stop_reason) == ("58", "budget")


def test_slips_in_a_subclass_are_named(model, solve):
    class Forgetful(GaiaCodeAgent):
        def loop(self):
            return self.run_code(self.ask_model()).answer

    class Misspelt(GaiaCodeAgent):
        def steps_left(self):
            return len(self.stpes)

    settings = model(final(1)).settings()
    assert "returned int, and not a Result" in solve(GaiaAgent(settings, agent_class=Forgetful)).error
    message = solve(GaiaAgent(settings, agent_class=Misspelt)).error
    assert "'stpes'" in message and "test_own_loop.py, in steps_left" in message
    with pytest.raises(UserError, match=r"Old\.step would never be called.*ask_model"):
        type("Old", (GaiaCodeAgent,), {"step": lambda self, memory_step: None})


def test_the_system_prompt_can_be_edited_as_in_smolagents(model, solve):
    class Polite(GaiaCodeAgent):
        def __init__(self, assignment):
            super().__init__(assignment)
            self.prompt_templates["system_prompt"] += "Be polite."

    fake = model(final(1))
    solve(GaiaAgent(fake.settings(), agent_class=Polite))
    solve(fake.settings())
    assert ["Be polite." in text_of(body) for body in fake.bodies] == [True, False]


def test_a_callback_can_edit_the_memory_and_interrupt(model, solve):
    answers = []

    def edit(step, agent):
        agent.memory.steps[1:] = [TaskStep(f"Step {step.step_number} is done.")]
        if step.step_number == 3:
            agent.interrupt()

    callbacks = {ActionStep: edit, FinalAnswerStep: lambda step: answers.append(step.output)}
    fake = model(code("print('elm')"), code("print('ash')"), code("print('oak')"), final(1))
    assert "interrupted" in solve(GaiaAgent(fake.settings(), step_callbacks=callbacks)).error
    assert "Step 2 is done." in text_of(fake.bodies[2]) and "elm" not in text_of(fake.bodies[2])
    solve(GaiaAgent(fake.settings(), step_callbacks=callbacks))
    assert answers == ["1"]


def test_streaming_yields_each_step_and_then_the_result(model):
    fake = model(code("print(calculate('6 * 7'))", "Multiply."), code("1 / 0"), final(42))
    first, second, third, result = GaiaAgent(fake.settings()).run("How many?", stream=True)
    assert isinstance(first, Step) and isinstance(result, Result)
    assert (first.thought, first.output.strip(), first.tool_calls[0].name) == ("Multiply.", "42", "calculate")
    assert "ZeroDivisionError" in second.error
    assert (third.answer, third.is_final, result.answer) == (42, True, "42")
    assert result.events[-1]["type"] == "answer"
    with pytest.raises(AttributeError):
        first.output = "43"


def test_leaving_the_stream_spends_nothing_more(model):
    fake = model(code("print(1)"))
    steps = GaiaAgent(fake.settings()).run("How many?", stream=True)
    assert not fake.bodies
    next(steps)
    steps.close()
    assert len(fake.bodies) == 1


def test_a_notebook_shows_the_steps_and_a_script_does_not(model, monkeypatch, capsys):
    agent = GaiaAgent(model(code("print(6 * 7)\nfinal_answer(42)", "Multiply.")).settings())
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    agent.run("How many?")
    assert capsys.readouterr().out == ""
    monkeypatch.setitem(sys.modules, "ipykernel", types.ModuleType("ipykernel"))
    agent.run("How many?")
    shown = (
        "Thought: Multiply.\nCode:    print(6 * 7)\n         final_answer(42)\nOutput:  42\nAnswer:  42\n\n"
    )
    assert capsys.readouterr().out == shown


@tool
def double(number: int) -> int:
    """Doubles a number.

    Args:
        number: Any whole number.
    """
    return 2 * number


def native_call(name, **arguments):
    call = {"id": "c1", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
    return completion(None, "tool_calls", tool_calls=[call])


def test_a_tool_calling_agent_works_on_our_model(model):
    fake = model(native_call("double", number=21), native_call("final_answer", answer="42"))
    stock = ToolCallingAgent([double], RouterModel(fake.settings()), verbosity_level=LogLevel.OFF)
    assert stock.run("Twice 21?") == "42"
    assert [tool["function"]["name"] for tool in fake.bodies[0]["tools"]] == ["double", "final_answer"]
    assert "42" in fake.last_message()
    assert stock.monitor.get_total_token_counts().input_tokens == 200


@pytest.fixture
def spans():
    from openinference.instrumentation.smolagents import SmolagentsInstrumentor
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import SimpleSpanProcessor
    from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

    exporter = InMemorySpanExporter()
    provider = TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    SmolagentsInstrumentor().instrument(tracer_provider=provider)
    yield exporter.get_finished_spans
    SmolagentsInstrumentor().uninstrument()


def test_the_courses_instrumentation_sees_the_run_the_model_the_steps_and_the_tools(model, spans):
    Path("a.txt").write_text(f"The key is {KEY}")
    fake = model(code("print(read('a.txt'), double(21))"), final(42))
    assert GaiaAgent(fake.settings(), tools=[double])(f"Is {KEY} in it?", "a.txt") == "42"

    kinds = [span.attributes["openinference.span.kind"] for span in spans()]
    assert kinds == ["LLM", "TOOL", "TOOL", "CHAIN", "LLM", "CHAIN", "AGENT"]
    request, read, _, step, *_, run = spans()
    assert (request.attributes["llm.model_name"], request.attributes["llm.token_count.prompt"]) == (
        "openai/fake",
        100,
    )
    assert read.attributes["tool.name"] == "read" and read.parent.span_id == step.context.span_id
    assert request.parent.span_id == step.parent.span_id == run.context.span_id
    assert (run.attributes["output.value"], run.attributes["llm.token_count.total"]) == ("42", 220)
    assert KEY not in "".join(span.to_json() for span in spans())
