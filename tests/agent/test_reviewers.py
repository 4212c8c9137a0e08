"""The critic and the judge, and how a free key's strong requests are shared out."""

import pytest

from agent import GaiaAgent
from agent.models.router import Router
from agent.runtime.limits import Limits, Spending
from agent.runtime.replay import Recording
from agent.task import Question, Result
from settings import Settings
from tests.fakes.model import code, error, final, text_of

STRONG, LITE = ["gemini-3.8-flash", "gemini-4-hydrogen", "gemini-3.6-flash"], "gemini-3.5-flash-lite"


def asked(fake):
    return ["strong" if body["model"] in STRONG else "lite" for body in fake.bodies]


def share_of(router, settings):
    limits = Limits(settings, Spending())
    with router.ration.share(limits):
        return limits.share.left


def replayed(events, question):
    start = next(event for event in events if event["type"] == "start")
    agent = GaiaAgent(Settings(llm_provider="embedded", **start["settings"]))
    return agent.solve(question, recording=Recording(events, offline=True))


def test_the_critic_starts_fresh_and_checks_with_the_tools(model, solve, tmp_path):
    (file := tmp_path / "log.txt").write_text("The ferry sailed in 1904.")
    fake = model(
        code("print('sailed in', int(open('log.txt').read()[-5:-1]) + 1)"),
        code("final_answer(1905)", "The log gives the year."),
        code("print(read('log.txt'))"),
        final("UNSUPPORTED: the log says 1904"),
        final(1904),
    )
    result = solve(fake.settings(stages_on="critic"), "When did it sail?", file)
    first = text_of(fake.bodies[2])
    assert len(fake.bodies[2]["messages"]) == 2 and "sailed in 1905" not in first
    assert all(part in first for part in ("When did it sail?", "log.txt", "The log gives the year."))
    assert "sailed in 1904" in fake.last_message(3) and "the log says 1904" in fake.last_message()
    assert result.answer == "1904" and "the critic disputes it" not in result.doubts
    assert replayed(solve.events, Question("When did it sail?", (file,))).answer == "1904"


def test_an_answer_that_is_kept_against_the_critic_is_doubtful(model, solve):
    fake = model(
        code("final_answer(sum([40, 2]))"),
        "UNSUPPORTED: it asks for dozens",
        code("final_answer(sum([2, 40]))"),
    )
    assert solve(fake.settings(stages_on="critic")).doubts == ("the critic disputes it",)


def test_a_critic_that_fails_or_never_decides_leaves_the_answer(model, solve):
    for critic in (error("openai", 400, "Flagged"), code("print(1)")):
        result = solve(model(code("final_answer(sum([40, 2]))"), critic).settings(stages_on="critic"))
        assert (result.answer, result.doubts) == ("42", ())


def test_a_judge_with_tools_can_overrule_the_majority(model, solve):
    voters = [final("Bergen"), final("Oslo"), final("Moss")]

    def reply(body):
        if "Colleagues gave different answers" not in text_of(body):
            return voters.pop()
        return code("final_answer(port)") if "Observation" in text_of(body) else code("port = 'Os' + 'lo'")

    result = solve((fake := model(reply)).settings(stages_on="vote"))
    assert (result.answer, result.confidence) == (
        "Oslo",
        "1/3",
    ) and "the vote was split (1/3)" in result.doubts
    assert all(f"Answer: {name}" in text_of(fake.bodies[-1]) for name in ("Bergen", "Oslo", "Moss"))
    assert replayed(solve.events, Question("What is it?")).answer == "Oslo"


def test_the_judge_of_a_vote_can_search_the_voters_outputs_but_not_in_an_older_recording(model, solve):
    ports = ["Oslo", "Moss"]

    def reply(body):
        text = text_of(body)
        if "Colleagues gave different answers" not in text:
            if "Observation" in text:
                return code("final_answer(port)")
            return code(f"port = {ports.pop()!r}\nprint('Timetable:', port.upper())")
        if "Observation" in text:
            return code("final_answer('Oslo' if logs else 'Moss')")
        return code("import glob\nlogs = glob.glob('attempt-*')\nprint([open(log).read() for log in logs])")

    fake = model(reply)
    result = solve(fake.settings(stages_on="vote", vote_runs=2, stages_off="verify"))
    assert "Timetable: OSLO" in fake.last_message() and "Timetable: MOSS" in fake.last_message()
    assert result.work == () and replayed(solve.events, Question("What is it?")).answer == "Oslo"
    older = [event for event in solve.events if event["type"] != "attempt_logs"]
    assert replayed(older, Question("What is it?")).answer == "Moss"


def test_an_answer_with_no_doubts_outlasts_a_judge_that_fails(model):
    fake = model(code("final_answer('Mo' + str('ss'))"), error("openai", 400, "Flagged"))
    question = Question("Which port?", earlier=("Oslo",), earlier_results=(Result("final", "Oslo"),))
    assert GaiaAgent(fake.settings()).solve(question).answer == "Oslo"


def test_the_strong_requests_of_a_second_try_go_to_the_judge(model):
    fake = model(code("final_answer('Mo' + str('ss'))"), final("Oslo"), models=[LITE, *STRONG])
    question = Question("Which port?", earlier=("Oslo",), earlier_results=(Result("final", "Oslo"),))
    assert GaiaAgent(fake.settings("google")).solve(question).answer == "Oslo"
    assert asked(fake) == ["lite", "strong"]


@pytest.mark.parametrize(
    ("script", "answer", "confidence"),
    [
        ([final("Oslo")], "Oslo", "2/2"),
        ([final("Moss"), final("Oslo")], "Oslo", "1/2"),
        ([final("Moss"), final("Moss")], "Moss", "1/2"),
        ([final("Moss"), final("Bergen")], "Bergen", "0/2"),
        ([final("Moss"), error("openai", 400, "Flagged")], "Oslo", "1/2"),
        ([code("final_answer('Mo' + str('ss'))"), error("openai", 400, "Flagged")], "Moss", "1/2"),
    ],
)
def test_a_second_look_is_settled_against_the_earlier_answer(model, script, answer, confidence):
    fake = model(*script)
    result = GaiaAgent(fake.settings()).solve(Question("Which port?", earlier=("Oslo",)))
    assert (result.answer, result.confidence) == (answer, confidence)
    assert "Oslo" not in text_of(fake.bodies[0])


def test_a_strong_model_plans_and_checks_and_the_cheap_one_does_the_rest(model, solve):
    steps = [code(f"print('found {word}' + 's')") for word in ("elm", "ash", "oak")]
    fake = model(*steps, final("oaks"), code("print('oaks')"), "SUPPORTED", models=[LITE, *STRONG])
    assert solve(fake.settings("google")).answer == "oaks"
    assert asked(fake) == ["strong", "lite", "lite", "lite", "strong", "strong"]
    assert "short plan" in text_of(fake.bodies[0]) and "short plan" not in text_of(fake.bodies[1])
    again = replayed(solve.events, Question("What is it?"))
    assert (again.answer, again.steps) == ("oaks", 6)


def test_a_strong_model_unsticks_but_one_request_is_kept_for_the_check(model, solve):
    fake = model(*[code("print(1)")] * 5, final(1), "SUPPORTED", models=[LITE, *STRONG])
    assert solve(fake.settings("google")).answer == "1"
    assert asked(fake) == ["strong", "lite", "strong", "lite", "lite", "lite", "strong"]
    assert "what went wrong" in fake.last_message(2)


@pytest.mark.parametrize("setting", [{"llm_model": STRONG[0]}, {"google_free_key": False}])
def test_a_named_model_or_a_paid_key_takes_every_step(model, solve, setting):
    fake = model(code("print(1)"), final(1), models=[LITE, *STRONG])
    solve(fake.settings("google").but(**setting))
    assert asked(fake) == ["strong", "strong"]


def test_the_last_question_gets_the_same_share_as_the_first_in_any_process(model):
    settings, shares = model("x", models=[LITE, *STRONG]).settings("google"), []
    for left in range(20, 0, -1):
        router, limits = Router(settings), Limits(settings, Spending())
        router.ration.expect(left)
        with router.ration.share(limits):
            shares.append(limits.share.left)
            for _ in range(limits.share.left):
                next(route for route in router.routes if route.today.count() < 20).today.add()
    assert shares == [3] * 20 and share_of(router, settings) == 0


def test_a_key_that_is_served_past_the_free_number_is_no_longer_rationed(model):
    settings = model("x", models=[LITE, *STRONG]).settings("google")
    router = Router(settings)
    assert share_of(router, settings) == 3
    for _ in range(31):
        router.main().today.add()
    assert not router.main().scarce and share_of(router, settings) == 0


@pytest.mark.parametrize(
    ("verdict", "objects"),
    [
        (final("Unsupported: the year"), True),
        ("Unsupported: the year", True),
        ("**Verdict:** not supported, see the year", True),
        (final("The name is supported, but UNSUPPORTED: the year"), True),
        (final("SUPPORTED: no claim is unsupported"), False),
        ("Supported.", False),
    ],
)
def test_the_critics_verdict_counts_in_any_case(model, solve, verdict, objects):
    result = solve(model(final("Ayr"), verdict, final("Oban")).settings(stages_on="critic"))
    assert result.answer == ("Oban" if objects else "Ayr")
