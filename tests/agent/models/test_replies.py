"""However the model wraps its action, the right thing runs, and nothing else."""

import json

import pytest

from agent.models.repair import read_reply
from tests.fakes.model import code, completion, error, final, text_of
from tests.platforms import needs_posix


def call(name, arguments):
    return completion(None, "tool_calls", tool_calls=[{"function": {"name": name, "arguments": arguments}}])


ONE_CALL = [
    "<think>Maybe <code>final_answer(11)</code> but no.</think>\n<code>final_answer(58)</code>",
    "Maybe <code>final_answer(11)</code> but no.</think>\n<code>final_answer(58)</code>",
    "```tool_code\nfinal_answer(58)\n```",
    "```\nfinal_answer(58)\n```",
    "<code>\n```python\nfinal_answer(58)\n```\n</code>",
    "<code>\nfinal_answer(58)\n</code",
    "Thought: done.\n<code>\nfinal_answer(58)\n",
    "FINAL ANSWER: 58",
    final("<|begin_of_box|>58<|end_of_box|>"),
    code("final_answer(<|begin_of_box|>58<|end_of_box|>)"),
    "So it is <|begin_of_box|>58<|end_of_box|>.",
    final("58【3†L4-L9】"),
    "Half is \\boxed{29}, so in all there are\n\\[\n\\boxed{58}\n\\]",
    "```python\nfinal_answer(58)\n</code>",
    "<code>\nfinal_answer(58)\n```",
    'Action:\n{\n  "name": "final_answer",\n  "arguments": {"answer": 58}\n}',
    f"<|channel|>analysis<|message|>{final(11)}<|end|><|start|>assistant<|channel|>final<|message|>{final(58)}",
    "<|channel|>analysis<|message|>FINAL ANSWER: 11<|channel|>final<|message|>FINAL ANSWER: 58<|return|>",
    f"analysisMaybe {final(11)}assistantfinal{final(58)}",
    "<|channel|>analysis to=python code<|message|>final_answer(58)<|call|>",
    call("container.exec", json.dumps({"cmd": ["bash", "-lc", "python3 - <<'PY'\nfinal_answer(58)\nPY"]})),
    call("container.exec", json.dumps({"cmd": ["python", "-c", "final_answer(58)"]})),
    call("final_answer", '{"answer": 58}'),
    call("python", "final_answer(58)"),
    completion([{"type": "text", "text": final(58)}]),
    error(
        "groq",
        400,
        "Tool choice is none",
        "tool_use_failed",
        failed_generation='{"name": "python", "arguments": final_answer(58)}',
    ),
]


@pytest.mark.parametrize("reply", ONE_CALL)
def test_answered_with_no_further_call(model, solve, reply):
    fake = model(reply, final("a second call"))
    assert solve(fake.settings()).answer == "58"


@pytest.mark.parametrize(
    ("reply", "action"),
    [
        ("I will use <code>pandas</code>.\n```python\nprint(1)\n```", "print(1)"),
        ("It showed:\n```\na | b\n```\nSo:\n```py\nprint(1)\n```", "print(1)"),
        ("<code>\nprint('</code>')\n</code>", "print('</code>')"),
        ("```python\nprint('```')\n```", "print('```')"),
        ("```python\nprint('</think>')\n```", "print('</think>')"),
        ("1. Run:\n   ```python\n   x = 1\n   y = 2\n   ```", "x = 1\ny = 2"),
        ("<code>\nprint(1\n</code>", "print(1"),
        ("```python print(1)```", "print(1)"),
        ("Done.\nfinal_answer('a')", "final_answer('a')"),
        ('<tool_call>{"name": "read", "arguments": {"source": "a"}}</tool_call>', "print(read(source='a'))"),
        (json.dumps({"name": "python", "arguments": {"code": "print(1)"}}), "print(1)"),
        ("I will search.\nObservation: 41\n<code>final_answer(41)</code>", None),
        ("I will search.\nObservation: 41\nFINAL ANSWER: 41", None),
        ("To get the final answer: I must search.", None),
        ("FINAL ANSWER: **Ann**, **Bob**", "final_answer('**Ann**, **Bob**')"),
        ("**Final Answer:** Ann", "final_answer('Ann')"),
        ("```python\nFINAL ANSWER: Ann Lee\n```", "final_answer('Ann Lee')"),
        ("**Observation:** a header row.\n```python\nfinal_answer(1)\n```", "final_answer(1)"),
        ("I'll use `<code>` tags.\n```python\nprint(1)\n```", "print(1)"),
        ("I call <code>sum(x)</code> on:\n```\ntotal = 58\n```\n```python\nprint(1)\n```", "print(1)"),
        ("[THINK]<code>final_answer(11)</code>[/THINK]<code>print(1)</code>", "print(1)"),
        ("58", None),
        ("The form is \\boxed{n}. I will look n up.", None),
        ('The row is\n{"name": "Ann", "age": 4}', None),
        ("```python\nx = 1  # </code>\nprint(x)\n```", "x = 1  # </code>\nprint(x)"),
        ("```python\nprint('<|channel|>final<|message|>')\n```", "print('<|channel|>final<|message|>')"),
        (
            'Action: {"action": "read", "action_input": "a"}\nObservation: 4\nFINAL ANSWER: 4',
            "print(read('a'))",
        ),
        ("Oslo (Norway)", None),
    ],
)
def test_the_action_is_found(reply, action):
    assert read_reply(reply, [], cut_off=False, wants_code=True).code == action


def test_reasoning_with_no_final_channel_is_not_a_reply(model, solve):
    fake = model(f"<|channel|>analysis<|message|>{final(11)}<|end|>", final(58))
    assert solve(fake.settings()).answer == "58"


@pytest.fixture
def browse(model, solve, serve):
    """`browse(*replies)` gives what the model is shown after each, with a site and a search to use."""

    def pages(request):
        if request.path == "/search":
            return {"results": [{"title": request.query["q"], "url": f"{site.url}/{n}"} for n in (1, 2)]}
        return f"<p>Page {request.path} is on elms.</p>"

    def run(*replies):
        fake = model(*replies, final(1))
        solve(fake.settings(searxng_url=site.url, search_backends="searxng", allowed_private_hosts=site.host))
        return [fake.last_message(number + 1) for number in range(len(replies))]

    site = serve(pages)
    run.url = site.url
    return run


def test_a_call_written_after_action_runs(browse):
    (shown,) = browse('I will search.\nAction:\n{"name": "web_search", "arguments": {"query": "elm"}}')
    assert f"elm\n{browse.url}/1" in shown


def test_the_browser_of_gpt_oss_searches_opens_and_finds(browse):
    too_soon, hits, second, found, by_address = browse(
        call("browser.find", '{"pattern": "elms"}'),
        '<|channel|>analysis to=browser.search code<|message|>{"query": "elm", "topn": 10}<|call|>',
        call("browser.open", '{"cursor": 0, "id": 2}'),
        call("browser.find", '{"cursor": 1, "pattern": "elms"}'),
        call("browser.open", json.dumps({"id": f"{browse.url}/7"})),
    )
    assert "Call read(url)" in too_soon and f"{browse.url}/2" in hits and "Page /2" in second
    assert "Page /2" in found and "1 match" in found and "Page /7" in by_address


def test_web_run_runs_our_equivalents(browse):
    web, unknown = browse(
        call(
            "web.run", json.dumps({"search_query": [{"q": "ash"}], "open": [{"ref_id": f"{browse.url}/5"}]})
        ),
        call("web.run", '{"weather": [{"location": "Brim"}]}'),
    )
    assert "1. ash" in web and "Page /5" in web and "Write Python" in unknown


@needs_posix("bash")
def test_container_exec_runs_a_program(browse):
    shell, program = browse(
        call("container.exec", json.dumps({"cmd": ["bash", "-lc", "echo $((6 * 7)) | tr 4 5"]})),
        call("container.exec", json.dumps({"cmd": ["echo", "a; b"]})),
    )
    assert (shell, program) == ("Observation:\n52", "Observation:\na; b")


def test_only_the_first_block_runs(model, solve):
    fake = model("<code>print(6*7)</code>\nObservation: 41\n<code>final_answer(41)</code>", final(42))
    assert solve(fake.settings()).answer == "42"
    assert fake.last_message() == "Observation:\n42" and "41" not in text_of(fake.bodies[1])


def test_prose_gets_a_nudge_and_is_not_the_answer(model, solve):
    fake = model("11", final(58))
    assert solve(fake.settings()).answer == "58"
    assert "no code" in fake.last_message()


def test_cut_off_code_does_not_run_and_gets_more_room(model, solve):
    fake = model(completion("<code>\nfinal_answer(5)", "length"), final(58))
    assert solve(fake.settings(context_tokens=8000)).answer == "58"
    assert [body["max_tokens"] for body in fake.bodies] == [2000, 4000]


def test_a_model_that_is_always_cut_off_still_ends(model, solve):
    fake = model(completion("<think>on and on", "length"))
    result = solve(fake.settings(agent_max_steps=1))
    assert (result.answer, result.stop_reason) == ("", "max_steps")


def test_empty_replies_are_asked_again_and_usage_is_estimated(model, solve):
    fake = model(completion(None), {"choices": []}, completion(final(58), usage=None))
    assert solve(fake.settings()).answer == "58"
    assert solve.of("model")[-1]["estimated"] and solve.of("model")[-1]["input_tokens"] > 500


def test_a_model_that_stays_empty_gives_way_to_the_next(model, solve):
    fake = model(lambda body: completion(None) if body["model"] == "a" else final(58))
    assert solve(fake.settings(llm_model="a,b")).answer == "58"
    assert [body["model"] for body in fake.bodies] == ["a"] * 3 + ["b"]


@pytest.mark.parametrize(("value", "text"), [('["fig", "kiwi"]', "fig, kiwi"), ("0.1 + 0.2", "0.3")])
def test_values_become_the_graded_form(model, solve, value, text):
    assert solve(model(code(f"final_answer({value})")).settings()).answer == text
