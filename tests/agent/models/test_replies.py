"""However the model wraps its action, the right thing runs, and nothing else."""

import json

import pytest

from agent.models.messages import Completion
from agent.models.repair import read_reply
from tests.fakes.model import code, completion, error, final, python, text_of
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
        (repr({"name": "python", "arguments": {"code": "print('a', \"b\")"}}), "print('a', \"b\")"),
        ("<tool_call>{'name': 'read', 'arguments': {'source': 'a'}}</tool_call>", "print(read(source='a'))"),
        ("{'name': 'Oslo', 'people': 700_000}", None),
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
        ("I count each <function> and <parameter>.\n```python\nprint(1)\n```", "print(1)"),
        ("It cost <s>5</s> 4.\n```python\nprint(1)\n```", "print(1)"),
        ("<tool_call>\n```python\nprint(1)\n```\n</tool_call>", "print(1)"),
    ],
)
def test_the_action_is_found(reply, action):
    assert read_reply(Completion(reply), wants_code=True).code == action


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
    assert (shell, program) == ("52", "a; b")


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


def action_in(text, **fields):
    reply = read_reply(Completion(text, **fields), wants_code=True)
    return reply and reply.code


DRAFT = final(11)


@pytest.mark.parametrize(
    "thinking",
    [
        f"<|channel>thought\n{DRAFT}<channel|>",
        f"<seed:think>{DRAFT}</seed:think>",
        f"◁think▷{DRAFT}◁/think▷",
        f"<|begin_of_thought|>{DRAFT}<|end_of_thought|>",
        f"<|START_THINKING|>{DRAFT}<|END_THINKING|>",
        f"Well.<thought>{DRAFT}</thought>",
        f"It's {DRAFT}, isn't it?</think>",
        "<think>" + code("s.split('</think>')") + f"{DRAFT}</think>",
        '<think><tool_call>{"name": "final_answer", "arguments": {"answer": 11}}</tool_call></think>',
    ],
)
def test_thinking_never_runs(thinking):
    assert action_in(f"{thinking}\n{final(58)}") == "final_answer(58)"
    assert action_in(f"{thinking}Not sure yet.") is None


@pytest.mark.parametrize("opening", ["<think>", "<|channel>thought\n", "Well. <think>"])
def test_thinking_that_never_ends_never_runs(opening):
    assert action_in(opening + DRAFT) is None


AWKWARD_CODE = [
    'import re\nprint(re.sub(r"<think>.*?</think>", "", "a <think>b</think> c"))',
    'text = """\n<|im_end|>\n</think>\n<tool_call>\n"""\nprint(text)',
    "print('<|begin_of_box|>', 1 < 2 > 0, '<b>final_answer = 3</b>', '</s>')",
]
IN_MARKUP = {
    "DSML": '<｜DSML｜tool_calls>\n<｜DSML｜invoke name="{name}">\n<｜DSML｜parameter name="{key}" string="true">{value}</｜DSML｜parameter>\n</｜DSML｜invoke>\n</｜DSML｜tool_calls>',
    "DeepSeek 3": "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>{name}<｜tool▁sep｜>{json}<｜tool▁call▁end｜><｜tool▁calls▁end｜>",
    "DeepSeek R1": "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>{name}\n```json\n{json}\n```<｜tool▁call▁end｜>",
    "Qwen": "<tool_call>\n<function={name}>\n<parameter={key}>\n{value}\n</parameter>\n</function>\n</tool_call>",
    "Hermes": '<tool_call>\n{{"name": "{name}", "arguments": {json}}}\n</tool_call>',
    "Gemma": '<|tool_call>call:{name}{{{key}:<|"|>{value}<|"|>}}<tool_call|>',
    "GLM": "<tool_call>{name}\n<arg_key>{key}</arg_key>\n<arg_value>{value}</arg_value>\n</tool_call>",
    "Kimi": "<|tool_calls_section_begin|><|tool_call_begin|>functions.{name}:0<|tool_call_argument_begin|>{json}<|tool_call_end|>",
    "Mistral": "[TOOL_CALLS]{name}[ARGS]{json}",
    "Llama": "<function={name}>{json}</function><|eot_id|>",
}


@pytest.mark.parametrize("family", IN_MARKUP)
@pytest.mark.parametrize(
    ("name", "key", "value", "action"),
    [
        ("python", "code", "for n in {1: 2}:\n    print(n, '<b>')", "for n in {1: 2}:\n    print(n, '<b>')"),
        ("python", "code", AWKWARD_CODE[0], AWKWARD_CODE[0]),
        ("web_search", "query", "elm, ash: which?", "print(web_search(query='elm, ash: which?'))"),
        ("final_answer", "answer", "Ayr", "final_answer('Ayr')"),
    ],
)
def test_a_call_in_a_models_own_markup_runs(family, name, key, value, action):
    written = IN_MARKUP[family].format(name=name, key=key, value=value, json=json.dumps({key: value}))
    assert action_in(f"Let's see.\n{written}{written}") == action
    assert action_in(written[:-12], cut_off=True) is None


@pytest.mark.parametrize("source", AWKWARD_CODE)
def test_code_is_never_altered(model, solve, source):
    fake = model(code(source), python(source), json.dumps({"thought": "So.", "code": source}), final(1))
    solve(fake.settings())
    assert [step["code"] for step in solve.of("step")[:3]] == [source] * 3


@pytest.mark.parametrize(
    "reply",
    [
        "FINAL ANSWER: Lisbon<|im_end|>",
        "FINAL ANSWER: Lisbon<|im_end|>\n<|im_start|>user\nNo.<|im_end|>\nFINAL ANSWER: Porto",
        "FINAL ANSWER: Lisbon<end_of_turn>",
        "FINAL ANSWER: Lisbon</s>",
        "FINAL ANSWER: <|begin_of_box|>Lisbon<|end_of_box|>",
        "```python\nfinal_answer('Lisbon')<｜end▁of▁sentence｜>",
    ],
)
def test_a_special_token_is_no_part_of_the_answer(model, solve, reply):
    assert solve(model(reply, final("a second call")).settings()).answer == "Lisbon"


@pytest.mark.parametrize("reply", ["<｜DSML｜function_calls>", final("<tool_call>python</tool_call>")])
def test_markup_is_never_an_answer(model, solve, reply):
    assert solve(model(reply).settings(agent_max_steps=1)).answer == ""


@pytest.mark.parametrize(
    "broken",
    [
        completion("FINAL ANSWER: 15", "error"),
        completion("```python\nfinal_answer(15)", "error"),
        completion("FINAL ANSWER: 15", "content_filter"),
        completion("FINAL ANSWER: 15", "insufficient_system_resource"),
        {"choices": [{"message": {"content": final(15)}, "finish_reason": None, "error": {"code": 502}}]},
    ],
)
def test_a_reply_that_broke_off_is_asked_for_again(model, solve, broken):
    assert solve(model(broken, final(158)).settings()).answer == "158"


@pytest.mark.parametrize(
    ("reasoning", "answer"),
    [
        (f"Perhaps {DRAFT} No.\n{final(58)}", "58"),
        (f"Perhaps {DRAFT}</think>It is 58.\nFINAL ANSWER: 58", "58"),
        (f"Perhaps {DRAFT} Or not.", "asked again"),
    ],
)
def test_a_reply_that_is_all_in_the_field_for_reasoning_counts_by_its_end(model, solve, reasoning, answer):
    fake = model(completion(None, reasoning_content=reasoning), final("asked again"))
    assert solve(fake.settings()).answer == answer


def test_reasoning_that_was_cut_off_never_runs(model, solve):
    fake = model(completion(None, "length", reasoning_content=DRAFT), final(58))
    assert solve(fake.settings()).answer == "58"
