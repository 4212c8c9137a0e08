import itertools
import re
import threading
from types import SimpleNamespace

import pytest

from agent.models import embedded
from agent.runtime.limits import LimitReached, Limits, Paused, Spending
from settings import Settings
from tests.fakes.server import Reply

SMALLEST = "HuggingFaceTB/SmolLM2-135M-Instruct"


def say(model, text, settings, limits=None, **more):
    body = {"model": model, "messages": [{"role": "user", "content": text}], "max_tokens": 1, **more}
    return embedded.chat(body, settings, limits or Limits(settings, Spending()), lambda text: None)


@pytest.fixture
def stream(monkeypatch):
    """`stream(pieces)` stands in for mistral.rs, which then sends those pieces of text."""
    pytest.importorskip("mistralrs")

    def chunk(text):
        choice = SimpleNamespace(delta=SimpleNamespace(content=text), finish_reason=None)
        return SimpleNamespace(choices=[choice], usage=None)

    def start(pieces):
        runner = SimpleNamespace(send_chat_completion_request=lambda request: map(chunk, pieces))
        monkeypatch.setattr(embedded, "_runner", lambda *args: runner)

    return start


@pytest.mark.parametrize(
    ("code", "allowed"),
    [
        ("final_answer(3)", True),
        ("for n in range(3):\n\n    print(n)", True),
        ("x = 3", False),
        ("# First I think\nprint(3)", False),
        ("x = 3\n" * 40 + "print(x)", False),
    ],
)
def test_a_step_is_short_code_that_prints_or_answers(code, allowed):
    assert bool(re.fullmatch(embedded.STEP_GRAMMAR, f"```python\n{code}\n```")) == allowed


def test_examples_in_the_system_message_become_turns():
    messages = [{"role": "system", "content": "Add.\n[user]\n1+1\n[assistant]\n2"}]
    turns = embedded._with_example_turns([*messages, {"role": "user", "content": "a\n[user]\nb"}])
    assert [tuple(turn.values()) for turn in turns] == [
        ("system", "Add."),
        ("user", "1+1"),
        ("assistant", "2"),
        ("user", "a\n[user]\nb"),
    ]


def test_a_reply_that_loops_ends_with_one_copy(stream):
    stream(itertools.chain(["Well. "], itertools.repeat("It is what it is, and so;", 50)))
    assert say("any", "Hello", Settings()).text == "Well. It is what it is, and so;"


def test_a_reply_that_was_given_up_does_not_go_on_in_overtime(stream):
    limits, overtime, sent = Limits(Settings(), Spending()), threading.Event(), []

    def pieces():
        limits.discount(-1000)
        overtime.wait()
        for number in range(50):
            sent.append(number)
            yield str(number)

    stream(pieces())
    with pytest.raises(LimitReached):
        say("any", "Hello", Settings(), limits)
    stream(["Best"])
    with limits.overtime():
        overtime.set()
        assert (say("any", "Hello", Settings(), limits).text, sent) == ("Best", [0])


def test_a_model_that_cannot_be_had_names_the_setting(serve, monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.cached_assets_path", lambda *args, **options: tmp_path)
    hub = serve(lambda request: Reply({"error": "Not found"}, 404))
    with pytest.raises(Paused, match="EMBEDDED_MODEL"):
        say("nobody/nothing", "Hello", Settings(hf_endpoint=hub.url))


@pytest.mark.heavy
def test_memory_does_not_grow_with_every_request(monkeypatch):
    monkeypatch.setattr(embedded, "MAX_GROWTH_MB", 40)
    sizes = []
    for number in range(24):  # each leaves 11 MB behind
        say(SMALLEST, f"Say {number}", Settings())
        sizes.append(embedded._megabytes())
    assert max(sizes) - sizes[0] < 150


@pytest.mark.heavy
def test_a_real_model_follows_the_grammar():
    reply = say(SMALLEST, "Write a poem.", Settings(), max_tokens=8, stop=["Observation:"])
    assert reply.text.startswith("```python\n")
