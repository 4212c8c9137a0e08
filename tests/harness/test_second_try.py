"""A run on a free key answers everything again, within half of what is left of the day."""

import signal
import threading
from collections import defaultdict
from pathlib import Path

import pytest

from agent import GaiaAgent
from agent.models.messages import Message, Request
from agent.models.router import Router
from agent.task import Result
from cli import main
from harness import second_try, solvers
from harness.listener import Listener
from harness.options import RunOptions
from harness.replay_run import replay_run
from harness.reports import summarize
from harness.reports.text import headline
from harness.running import Run
from harness.store.run_folder import RunFolder
from settings import Settings
from tests.fakes.model import KEY, code, error, final, text_of

RUN = RunFolder(Path("run"))
FLASH = "gemini-3.8-flash"
LITE = "gemini-3.5-flash-lite"
OTHER_LITE = "gemini-3.1-flash-lite"
REFUSED = error("google", 400, "Flagged by a safety filter.")


def quota_error(period, limit):
    violation = {"quotaId": f"GenerateRequestsPer{period}PerProjectPerModel", "quotaValue": str(limit)}
    details = [{"violations": [violation]}, {"retryDelay": "0.01s"}]
    return error("google", 429, "You exceeded your current quota", "RESOURCE_EXHAUSTED", details=details)


def write_questions(ids, answer=""):
    rows = [f"{name},{name}?,{answer}\n" for name in ids]
    Path("q.csv").write_text("id,question,answer\n" + "".join(rows))


class Told(Listener):
    def __init__(self):
        self.texts = []

    def announce(self, text):
        self.texts.append(text)

    warn = announce


def run(settings, stop=None, **options):
    """Return all that the run said. It must not pause."""
    told = Told()
    assert Run(RUN, RunOptions(source="q.csv", **options), told, stop).execute(settings) is None
    return " ".join(told.texts)


def answers():
    return {task_id: row.prediction for task_id, row in RUN.rows().items()}


def use_up(settings, model_name, count):
    route = next(route for route in Router(settings).routes if route.model == model_name)
    for _ in range(count):
        route.count_request()


class Gemini:
    """Replies to each question from its own script, whose last item repeats."""

    def __init__(self, model, models):
        self.scripts = defaultdict(lambda: ["Oban"])
        self.asked = []
        """The question and the model of each request."""
        self.fake = model(self._reply, models=models)

    def _reply(self, body):
        name = body["messages"][-1]["content"][0]
        self.asked.append((name, body["model"]))
        script = self.scripts[name]
        item = script.pop(0) if script[1:] else script[0]
        return item() if callable(item) else item

    def settings(self, free_key=True, **more):
        return self.fake.settings("google", concurrency=1, **more).but(google_free_key=free_key)

    def questions(self):
        return "".join(name for name, _ in self.asked)


class Talker(GaiaAgent):
    """Needs no sandbox: its answer is the model's first reply but `more`. Each `?` in that is a doubt."""

    def answer_once(self, question, attempt):
        request = Request(lambda _: [Message("user", question.text)], wants_code=False)
        text = "more"
        while text == "more":
            text = self.model.for_attempt(attempt).ask(request).text
        return Result("final", text.strip("?"), doubts=("unsure",) * text.count("?"))


@pytest.fixture
def gemini(model, monkeypatch):
    monkeypatch.setattr(solvers, "make_agent", Talker)
    monkeypatch.setattr("agent.models.pacer.MINUTE", 0.1)
    write_questions("abc")
    return Gemini(model, [FLASH, LITE, OTHER_LITE])


def test_all_are_answered_again_on_another_model_and_the_doubtful_first(gemini):
    gemini.scripts.update(b=["Oban?", "Oban"], c=["Oban??", "Oban"])
    assert "3 agreed, 0 changed" in run(gemini.settings())
    assert gemini.questions() == "abccba"
    assert [model for _, model in gemini.asked[:3]] == [LITE] * 3
    assert LITE not in [model for _, model in gemini.asked[3:]]
    assert [(row.confidence, row.doubts) for row in RUN.rows().values()] == [("2/2", ())] * 3


def test_a_task_with_no_answer_comes_first_and_the_report_tells_both_scores(gemini):
    write_questions("abc", answer="Oban")
    gemini.scripts.update(a=["Oban?", "Oban"], c=[REFUSED, "Oban"])
    run(gemini.settings(llm_model=LITE, provider_fallback_enabled=False, second_try="on"))
    assert gemini.questions() == "abccab"
    summary = summarize(RUN)
    assert (summary.score.accuracy, summary.first_try_accuracy, summary.rerun) == (1, 2 / 3, 0)
    assert "The first answers scored 66.7%, before a second try at 3 tasks." in headline(summary)


def test_agreement_keeps_the_first_spelling_and_only_the_doubts_that_both_have(gemini):
    gemini.scripts.update(a=["St Kilda", "St. Kilda?"], b=["Oban?"], c=["oban?", "Oban"])
    run(gemini.settings())
    assert answers() == {"a": "St Kilda", "b": "Oban", "c": "Oban"}
    assert [row.doubts for row in RUN.rows().values()] == [(), ("unsure",), ()]


def test_running_again_tries_only_a_new_question(gemini):
    run(gemini.settings())
    run(gemini.settings())
    run(gemini.settings(second_try="on"))
    write_questions("abcd")
    run(gemini.settings())
    assert gemini.questions() == "abcabcdd"


@pytest.mark.parametrize(
    ("refusal", "is_free"),
    [
        (quota_error("Day", 20), True),
        (quota_error("Minute", 15), True),
        (quota_error("Day", 10_000), False),
        (quota_error("Minute", 1000), False),
        ("more", False),
    ],
)
def test_an_unknown_key_must_be_refused_as_a_free_one_is(gemini, refusal, is_free):
    gemini.scripts["a"] = [refusal, "Oban"]
    said = run(gemini.settings(free_key=None))
    assert gemini.questions() == ("aabcabc" if is_free else "aabc")
    assert (second_try.NOT_KNOWN_FREE in said) != is_free


def test_a_key_that_is_paid_for_after_a_refusal_gets_none(gemini):
    gemini.scripts["a"] = [quota_error("Minute", 15), "Oban"]
    settings = gemini.settings(free_key=None)
    use_up(settings, FLASH, 31)
    assert run(settings) == "" and gemini.questions() == "aabc"


@pytest.mark.parametrize(
    ("settings", "options", "asked"),
    [
        ({"free_key": False}, {}, "abc"),
        ({"free_key": False, "second_try": "on"}, {}, "abcabc"),
        ({"second_try": "off"}, {}, "abc"),
        ({"second_try": "on"}, {"only": ("a",)}, "a"),
        ({"second_try": "on"}, {"double_check": False}, "abc"),
        ({}, {"repeats": 2, "limit": 1}, "aa"),
        ({"second_try": "on"}, {"repeats": 2, "limit": 1}, "aaaa"),
    ],
)
def test_when_there_is_one(gemini, settings, options, asked):
    run(gemini.settings(**settings), **options)
    assert gemini.questions() == asked


def test_questions_with_known_answers_get_one_only_if_it_is_forced(gemini):
    write_questions("abc", answer="Oban")
    assert run(gemini.settings()) == "" and gemini.questions() == "abc"
    run(gemini.settings(second_try="on"))
    assert gemini.questions() == "abcabc"


def test_another_provider_gets_none_unless_it_is_forced(gemini, model):
    fake = model("Oban")
    assert run(fake.settings()) == "" and len(fake.bodies) == 3
    run(fake.settings(second_try="on"))
    assert len(fake.bodies) == 6


def test_an_agent_with_no_judge_gets_none(gemini):
    assert second_try.NOT_OUR_AGENT in run(Settings(solver="arithmetic", second_try="on"))
    assert not any(row.double_check for row in RUN.rows().values())


def test_a_sweep_has_one_only_where_it_is_forced(gemini, monkeypatch):
    for name, value in {"BASE_URL": gemini.fake.url, "API_KEY": KEY, "FREE_KEY": "true"}.items():
        monkeypatch.setenv(f"GOOGLE_{name}", value)
    Path("sweep.yaml").write_text("source: q.csv\nlimit: 1\ngrid:\n  second_try: [auto, on]\n")
    assert main(["sweep", "sweep.yaml"]) == 0 and gemini.questions() == "aaa"


def test_it_ends_at_half_of_the_day_and_never_moves_to_a_paid_key(gemini, model):
    paid = model("Mull")
    providers = {"google": gemini.fake.provider(free_key=True), "openai": paid.provider()}
    settings = Settings(providers=providers, llm_provider="google", concurrency=2)
    use_up(settings, FLASH, 16)
    use_up(settings, LITE, 467)
    use_up(settings, OTHER_LITE, 470)
    for name in "abc":
        gemini.scripts[name] = ["Oban", "more"]
    assert "For the other 3, the first try stands" in run(settings)
    used = [model for _, model in gemini.asked[3:]]
    assert (used.count(FLASH), used.count(LITE), used.count(OTHER_LITE)) == (2, 15, 15)
    assert not paid.bodies and not summarize(RUN).partial and set(answers().values()) == {"Oban"}

    run(settings)
    assert len(gemini.asked) == 35


def test_a_request_that_is_only_told_to_wait_costs_none_of_the_half(gemini):
    settings = gemini.settings(llm_model=LITE, provider_fallback_enabled=False)
    use_up(settings, LITE, 463)  # which leaves 17 for the second tries, and the last needs 15 to begin
    gemini.scripts["a"] = ["Oban", quota_error("Minute", 15), "Oban"]
    assert "3 agreed" in run(settings)


def test_none_begins_that_could_not_end(gemini):
    settings = gemini.settings()
    use_up(settings, LITE, 490)
    use_up(settings, OTHER_LITE, 500)
    assert run(settings) == second_try.NO_QUOTA and gemini.questions() == "abc"


@pytest.mark.parametrize("ending", [REFUSED, quota_error("Day", 500), error("google", 402, "No credit.")])
def test_one_that_fails_or_pauses_changes_no_row(gemini, ending):
    run(gemini.settings(second_try="off"))
    before = RUN.rows(), RUN.notes("a")
    gemini.scripts.update(a=[ending], b=[ending], c=[ending])
    run(gemini.settings(second_try="on"))
    assert len(gemini.asked) > 3
    assert (RUN.rows(), RUN.notes("a")) == before
    assert not summarize(RUN).double_checked and not summarize(RUN).partial


def test_a_task_that_failed_is_not_shown_as_paused_by_its_second_try(gemini):
    write_questions("a")
    settings = gemini.settings(llm_model=LITE, provider_fallback_enabled=False)
    gemini.scripts["a"] = [REFUSED, quota_error("Day", 500)]
    run(settings)
    assert RUN.rows()["a"].failed and not summarize(RUN).partial
    with RUN.unused_rows_by_task() as unused_rows_of:
        assert [row.stop_reason for row in unused_rows_of("a")] == ["paused"]


def test_ctrl_c_keeps_every_answer_and_the_same_command_carries_on(gemini, monkeypatch, capsys):
    for name, value in {"BASE_URL": gemini.fake.url, "API_KEY": KEY, "FREE_KEY": "true"}.items():
        monkeypatch.setenv(f"GOOGLE_{name}", value)
    command = ["run", "--source", "q.csv", "--out", "run", "--concurrency", "1"]

    def press_ctrl_c():
        signal.raise_signal(signal.SIGINT)
        gemini.scripts["b"] = ["more"]
        return "more"

    gemini.scripts["b"] = ["Oban", press_ctrl_c]
    assert main(command) == 0
    printed = "".join(capsys.readouterr())
    assert "press Ctrl-C, which keeps every answer" in printed and second_try.STOPPED in printed
    assert "3 of 3 answered" in printed and "Next: gaia-agent report" in printed and "failed" not in printed

    gemini.scripts["b"] = ["Oban"]
    gemini.asked.clear()
    assert main(command) == main(command) == 0 and gemini.questions() == "bc"


# With the real loop


@pytest.fixture
def forced(model):
    """`forced(*script)` gives a fake model, and settings under which one question gets a second try."""
    write_questions("a")

    def start(*script, **settings):
        fake = model(*script)
        return fake, fake.settings(second_try="on", stages_off="verify", **settings)

    return start


FIRST = [code("print('The ferry calls at Mu' + 'll')", "Look at the ferry."), final("Mull")]
SECOND = [code("print('The train ends at Ob' + 'an')"), final("Oban")]
SEARCH = code(
    "for n in (1, 2): print(read(f'attempt-{n}.txt', find=' at '), open(f'attempt-{n}.txt').read())"
)


def test_the_judge_searches_both_attempts_and_that_replays(forced):
    fake, settings = forced(*FIRST, *SECOND, SEARCH, final("Oban"), self_evolve=True, retriever_enabled=True)
    Path("q.csv").write_text("id,question,answer\na,Which port has both?,Oban\n")
    assert "1 changed" in run(settings) and answers() == {"a": "Oban"}
    assert text_of(fake.bodies[2]) == text_of(fake.bodies[0])  # no old answer, and no hint from it
    assert "attempt-2.txt" in text_of(fake.bodies[4]) and "calls at Mull" not in text_of(fake.bodies[4])
    found = fake.last_message(5)
    assert "calls at Mull" in found and "Look at the ferry." in found and "ends at Oban" in found
    assert [(each.replayed, each.difference) for each in replay_run(RUN, Settings())] == [("Oban", "")]


def test_no_key_is_in_the_judges_files(forced):
    print_key = code(f"print({KEY[:9]!r} + {KEY[9:]!r})")
    print_backwards = code("print(open('attempt-2.txt').read()[::-1])")  # so that nothing else can hide it
    fake, settings = forced(*FIRST, print_key, *SECOND, print_backwards, final("Oban"))
    run(settings)
    assert "Oban"[::-1] in fake.last_message() and KEY[::-1] not in fake.last_message()


def test_a_stop_during_the_judging_is_resumed_without_paying_twice(forced):
    stop = threading.Event()
    ended = threading.Event()

    def press_stop(_body):
        stop.set()
        ended.wait(60)
        return final("late")

    fake, settings = forced(*FIRST, *SECOND, SEARCH, press_stop, final("Oban"))
    assert run(settings, stop) == second_try.STOPPED and answers() == {"a": "Mull"}
    ended.set()
    run(settings)
    assert answers() == {"a": "Oban"} and len(fake.bodies) == 7 and "calls at Mull" in fake.last_message()
    assert summarize(RUN).input_tokens.total == 600


@pytest.mark.parametrize("judge", [error("openai", 400, "Flagged"), error("openai", 402, "No credit.")])
def test_without_a_ruling_the_first_answer_stands_and_that_replays(forced, judge):
    _, settings = forced(*FIRST, *SECOND, judge)
    run(settings)
    assert answers() == {"a": "Mull"}
    assert [each.replayed for each in replay_run(RUN, Settings())] == ["Mull"]
