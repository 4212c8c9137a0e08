"""Reruns, repeats, scorers and sweeps, from the command line. A scripted solver keeps them quick."""

import errno
import json
import re
from collections import defaultdict
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest

from agent.models.faults import ModelError
from agent.runtime import prompts
from agent.runtime.limits import Paused
from agent.runtime.solver import Solver
from agent.task import Result, Usage
from cli import main
from harness import solvers
from harness.reports import summarize
from harness.reports.compare import compare
from harness.store import archive, jsonl, moving
from harness.store.run_folder import RunFolder
from harness.sweep_file import read_sweep
from tests.command import ROOT
from tests.fakes.course import doubler
from tests.fakes.model import code, error, final, text_of

RUN = RunFolder(Path("run"))


class Script:
    """Each task's answers, in order; the last repeats. Each `?` is a doubt. An attempt costs $1."""

    def __init__(self):
        self.answers, self.asked = defaultdict(lambda: ["yes"]), []
        self.expected = []

    def expect(self, questions):
        self.expected.append(questions)

    def answer(self, question, attempt):
        self.asked.append((question.task_id, *question.earlier))
        attempt.limits.check_budget()
        attempt.limits.spending.add(Usage(100, 10, cached_tokens=40, reasoning_tokens=5, cost=1))
        answers = self.answers[question.task_id]
        text = answers.pop(0) if answers[1:] else answers[0]
        if text == "pause":
            raise Paused("No quota is left.")
        if text == "outage":
            attempt.trace.note("fault", model="m", fault="outage", text="503")
            raise ModelError("503")
        text = question.attachments[0].read_text() if text == "file" else text
        text = str(attempt.settings.agent_max_steps) if text == "steps" else text
        return Result("final" if text else "no_answer", text.strip("?"), doubts=("unsure",) * text.count("?"))


@pytest.fixture
def script(monkeypatch):
    script = Script()

    class Scripted(Solver):
        answer = staticmethod(script.answer)
        model = SimpleNamespace(router=SimpleNamespace(ration=script))

    monkeypatch.setattr(solvers, "make_agent", Scripted)
    monkeypatch.setenv("SECOND_TRY", "off")
    Path("q.csv").write_text("id,question,answer\na,A?,yes\nb,B?,yes\nc,C?,yes\n")
    return script


@pytest.fixture
def use(model, monkeypatch):
    def start(*replies, **options):
        fake = model(*replies, **options)
        for name, value in fake.environment().items():
            monkeypatch.setenv(name, value)
        return fake

    return start


@pytest.fixture
def printed(capsys):
    def output(*command):
        capsys.readouterr()
        main(list(command))
        return "".join(capsys.readouterr())

    return output


def run(*flags, out="run"):
    return main(["run", "--source", "q.csv", "--out", out, *flags])


def answers(folder=RUN):
    return [row.prediction for row in folder.rows().values()]


def test_retry_doubtful_hands_over_the_earlier_answer(script):
    script.answers.update(a=["no?", "yes"], b=["", "yes"])
    assert run("--retry-doubtful") == run() == 1
    assert run("--retry-doubtful") == run("--retry-doubtful") == run("--only", "a,c") == 0
    assert script.asked[3:] == [("a", "no"), ("b",), ("a",), ("c",)] and answers() == ["yes"] * 3


def test_an_id_with_a_comma_is_not_a_list(script):
    Path("q.csv").write_text('id,question\na,A?\nb,B?\n"a,b",C?\n')
    assert run("--only", "a,b") == 0 and script.asked == [("a,b",)]
    assert run("--only", "a,x") == 1


def test_free_quota_is_shared_between_all_the_questions_that_are_to_come(script):
    assert run("--repeats", "3", "--limit", "2") == run() == run("--only", "a") == 0
    assert script.expected == [6, 4, 2, 1, 1, 1, 1, 1, 1]


def test_reruns_cannot_hide_the_first_score_or_their_cost(script, printed):
    script.answers.update(a=["no", "no", "yes"], b=["yes", ""], c=["", "yes"])
    run(), run(), run("--only", "a"), run("--only", "a,b")
    found = summarize(RUN)
    assert (found.score.accuracy, found.first_attempt_accuracy, found.rerun, found.cost) == (1, 1 / 3, 3, 7)
    assert (found.cached_tokens.total, found.reasoning_tokens.total) == (280, 35)
    assert "first attempt scored 33.3%, before reruns of 3 tasks" in printed("report", "run")


@pytest.mark.parametrize("break_", ["pause", "outage"])
def test_going_on_is_the_first_attempt_and_until_then_the_score_is_partial(script, printed, break_):
    script.answers["b"] = [break_, "yes"]
    assert "right (partial)" in printed("run", "--source", "q.csv", "--out", "run")
    assert printed("report", "run", "--html", "r.html").startswith("Partial score")
    assert "Partial score" in Path("r.html").read_text() and "partial" in printed("compare", "run", "run")
    assert run() == 0
    found = summarize(RUN)
    assert (found.first_attempt_accuracy, found.partial, found.rerun, found.cost) == (1, False, 0, 4)


def test_replayed_requests_are_paid_for_once(use, course):
    fake, _ = use(code("x = 2"), error("groq", 429, "tokens per day (TPD). Try again in 2h.")), course(1)
    assert main(["run", "--out", "run"]) == 1
    fake.script[:] = [code("final_answer(x)")]
    assert main(["run", "--out", "run"]) == 0 and summarize(RUN).input_tokens.total == 200


def test_an_edited_attachment_is_answered_again_in_every_repeat(script):
    script.answers["a"] = ["file"]
    Path("q.csv").write_text("id,question,answer,file\na,A?,new,f.txt\nb,B?,yes,\n")
    for text in ("old", "old", "new"):
        Path("f.txt").write_text(text)
        assert run("--repeats", "2") == 0
        if text == "old":
            run(out="before")
    assert [answers(repeat) for repeat in RUN.repeats()] == [["new", "yes"]] * 2
    found = summarize(RUN)
    assert (found.first_attempt_accuracy, found.rerun, found.cost) == (1, 0, 6)
    assert compare(RunFolder(Path("before")), RUN).differs == {"attachments": ["a"]}


def test_a_reference_with_a_comma_is_warned_of_and_can_be_corrected(script, printed):
    script.answers["a"] = ["7.5"]
    Path("q.csv").write_text('id,question,answer\na,A?,"7,5"\nb,B?,"2,400"\nc,C?,"1,2,3"\nd,D?,"7, 5"\n')
    for said in (printed("run", "--source", "q.csv", "--out", "run"), printed("report", "run")):
        assert "for a list: 7,5 (task a); 2,400 (task b)." in said
    Path("q.csv").write_text("id,question,answer\na,A?,7.5\n")
    run()
    found = summarize(RUN)
    assert (found.first_attempt_accuracy, found.warnings, found.rerun, found.cost) == (1, [], 0, 1)


def test_repeats_resume_and_can_be_raised(script, printed):
    script.answers.update(b=["no", "pause", "Yes", "yes"], c=["yes", "no", "No."])
    assert run("--repeats", "2") == 1 and summarize(RUN).partial
    assert run() == run("--repeats", "3") == run("--repeats", "1") == 0 and len(script.asked) == 10
    assert "has begun 3 repeats" in printed("run", "--source", "q.csv", "--out", "run", "--repeats", "2")
    found = json.loads(printed("report", "run", "--json"))
    assert found == json.loads((RUN.path / "summary.json").read_text())
    figures = [found[name] for name in ("pass_at_k", "pass_hat_k", "majority_accuracy", "standard_error")]
    assert figures == pytest.approx([1, 1 / 3, 2 / 3, 1 / 3 / 3**0.5])
    assert (found["score"]["right"], found["score"]["total"], found["cost"]) == (6, 9, 10)
    assert "mean of 3 repeats, with a standard error of 19.2 points" in printed("report", "run")
    assert run("--repeats", "1001") == 1


def test_a_run_budget_covers_all_repeats(script, monkeypatch):
    monkeypatch.setenv("RUN_TOKEN_BUDGET", "440")
    assert run("--repeats", "2") == run() == 1 and summarize(RUN).cost == 4


def test_compare_uses_every_repeat(script):
    run(out="steady")
    script.answers["a"] = ["yes", "no"]
    run("--repeats", "3")
    found = compare(RunFolder(Path("steady")), RUN)
    assert found.difference == pytest.approx(-2 / 9) and found.totals["cost"] == (3, 3)
    assert [(flip.task_id, flip.b, flip.b_outcome) for flip in found.lost] == [("a", "no", "1 of 3 right")]


def test_course_runs_with_repeats_submit_replay_zip_and_compare(use, course, printed, monkeypatch):
    use(doubler, final(3), final(5)), course(1)
    who = ["--username", "me", "--agent-code", "https://example.org/code", "--yes"]
    assert main(["run", "--out", "run", "--repeats", "2"]) == main(["export", "run"]) == 0
    assert "2 of 2 answers are the same" in printed("replay", "run")
    with Path("run.zip").open("wb") as file:
        archive.pack(RUN, file)
    assert [answers(repeat) for repeat in archive.unpack(Path("run.zip"), Path("up")).repeats()] == [
        ["2"],
        ["3"],
    ]

    monkeypatch.setitem(prompts.TEMPLATES, "task", "Now: " + prompts.TEMPLATES["task"])
    monkeypatch.setenv("BROWSER_ENABLED", "false")
    assert main(["run", "--out", "b"]) == main(["submit", "run", *who]) == main(["submit", "b", *who]) == 0
    said = printed("compare", "run", "b")
    assert "submitted: 100%" in said and "submitted: 0%" in said and "Different prompts: task." in said
    assert re.search(r"\[t1]\n +A: 2 .*\n +B: 5 ", said) and "read" in RUN.info()["hashes"]["tools"]


def test_a_change_in_the_middle_of_a_run_is_reported(script):
    run("--limit", "1"), run("--depth", "standard")
    assert summarize(RUN).changed == ["PIPELINE_DEPTH"]


def test_your_own_scorer_scores_first_and_latest_answers(script, printed):
    Path("scoring.py").write_text("def starts(answer, reference, question): return answer[0] == reference[0]")
    script.answers.update(a=["yep", "nope"], b=["yeah"])
    run(), run("--only", "a")
    assert "66.7% (2 of 3" in printed("rescore", "run", "--scorer", "scoring:starts")
    found = summarize(RUN)
    assert (found.first_attempt_accuracy, found.gaia_score.right, found.rescored_from) == (1, 1, ["gaia"])
    assert [row.correct for row in RUN.rows().values()] == [False, True, True]
    assert "by scoring:starts" in printed("report", "run") and "Rescored" in printed("report", "run")
    assert "33.3% (1 of 3" in printed("rescore", "run", "--scorer", "gaia")


def test_a_function_that_only_the_run_folder_names_is_not_loaded(script, printed):
    Path("mine.py").write_text("open('loaded', 'w').close()\ndef same(a, b): return a == b")
    assert run("--limit", "1", "--scorer", "mine.py:same") == 0
    Path("loaded").unlink()
    assert run() == 1 and not Path("loaded").exists() and summarize(RUN).unscored == 2
    assert run("--scorer", "mine.py:same") == 0 and summarize(RUN).score.accuracy == 1


@pytest.mark.parametrize(
    ("name", "words", "answered"),
    [
        ("nope", "no scorer", 0),
        ("mine:x", "no function", 0),
        ("mine:half", "True or False", 3),
        ("mine:bad", "Zero", 3),
    ],
)
def test_a_broken_scorer_is_named_and_loses_no_answer(script, printed, name, words, answered):
    Path("mine.py").write_text("def half(a, b): return 0.5\ndef bad(a, b): return 1 / 0")
    assert words in printed("run", "--source", "q.csv", "--out", "run", "--scorer", name)
    assert answers() == ["yes"] * answered


def test_the_judge_is_labelled_resumes_and_stays_the_same_model(script, use, printed):
    script.answers.update(a=["indeed"], b=["never"])
    fake = use(
        lambda body: "Hard to say." if "never" in text_of(body) else "Same.\n**VERDICT: CORRECT**",
        models=["m", "j"],
    )
    assert run("--scorer", "judge", "--judge-model", "j") == 1 and summarize(RUN).unscored == 1
    fake.script[:], asked = ["That is not correct.\nVERDICT: INCORRECT"], len(fake.bodies)
    said = printed("rescore", "run")
    assert "66.7% (2 of 3" in said and "Before (partial)" in said and len(fake.bodies) == asked + 1
    assert {body["model"] for body in fake.bodies} == {"j"} and RUN.rows()["a"].verdict.reason == "Same."
    assert "by a model as judge (openai/j)" in printed("report", "run") and summarize(RUN).cost == 3


def test_a_correction_needs_a_reason_and_belongs_to_one_answer(script, printed):
    script.answers["a"] = ["aye", "aye", "aye", "nay"]
    run(out="other"), run("--repeats", "2")
    assert main(["rescore", "run", "--task", "a", "--right"]) == main(["rescore", "run"]) == 1
    said = printed("rescore", "run", "--task", "a", "--right", "--reason", "Aye means yes")
    assert "Task a: 'aye' is now right." in said
    said = printed("report", "run")
    assert "100.0% (6 of 6" in said and "1 verdict corrected" in said and "Aye means yes" in said
    assert compare(RunFolder(Path("other")), RUN).difference == 0
    run("--only", "a")
    assert RUN.rows()["a"].correct is False


def test_a_folder_of_runs_names_one_of_them(script, capsys):
    run()
    assert main(["report", "."]) == 1 and "such as run." in capsys.readouterr().err


def test_a_sweep_resumes_and_ends_with_a_table_and_a_chart(script, printed):
    script.answers.update(a=["steps"], b=["pause", "yes"])
    Path("q.csv").write_text("id,question,answer\na,A?,5\nb,B?,yes\n")
    Path("s.yaml").write_text(
        "source: q.csv\nrepeats: 2\nout: s\ngrid:\n  x: [{max_steps: 5}, {max_steps: 9, model: <b>$1$}]\n"
    )
    assert re.search(r"max_steps=5 +25.0% \(partial\)(?s:.*)#1: No quota", printed("sweep", "s.yaml"))
    assert main(["sweep", "s.yaml"]) == 0 and len(script.asked) == 9
    runs = json.loads(Path("s/sweep.json").read_text())["runs"]
    assert [one["summary"]["score"]["accuracy"] for one in runs] == [1, 0.5]
    words = "".join(ElementTree.parse("s/sweep.svg").getroot().itertext())
    assert "Dollars per task" in words and "model=<b>$1$" in words
    assert "<svg" in (page := Path("s/sweep.html").read_text()) and "<b>" not in page


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("model: [a, b]", "needs a grid"),
        ("grid: {model: 'a, b'}", "must be a list"),
        ("grid: {modle: [a]}", "Did you mean model?"),
        ("grid: {depth: [minimal, deep]}", "PIPELINE_DEPTH is not valid"),
        ("grid: {limit: [1, 2]}", "same for every run"),
        ("grid: {model: [a, a]}", "twice"),
        ("repeats: many\ngrid: {model: [a]}", "whole number"),
        (f"grid: {{max_steps: {list(range(1, 202))}}}", "201 runs"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_sweep_file_is_refused_before_any_run(script, printed, text, words):
    Path("s.yaml").write_text(f"source: q.csv\n{text}")
    assert words in printed("sweep", "s.yaml") and not script.asked


def test_the_example_sweep_loads():
    assert len(read_sweep(ROOT / "examples" / "sweep.yaml").runs) == 4


def many_answers_to_judge(script, use):
    questions = "".join(f"t{number},Q?,indeed\n" for number in range(30))
    Path("q.csv").write_text(f"id,question,answer\n{questions}")
    run()
    return use("Same.\nVERDICT: CORRECT")


def no_space(*_, **__):
    raise OSError(errno.ENOSPC, "No space left on device")


def test_nothing_is_paid_for_on_a_full_disk(script, use, monkeypatch, printed):
    fake = many_answers_to_judge(script, use)
    script.asked.clear()
    monkeypatch.setattr("tempfile.TemporaryFile", no_space)
    assert "Make room" in printed("rescore", "run", "--scorer", "judge")
    assert "Make room" in printed("run", "--source", "q.csv", "--out", "run", "--only", "t1")
    assert not fake.bodies
    assert not script.asked
    assert moving.set_aside(RUN)  # which is how a run is deleted, to make room


def test_the_judge_stops_at_the_first_verdict_that_cannot_be_saved(script, use, monkeypatch, printed):
    fake = many_answers_to_judge(script, use)
    with monkeypatch.context() as patch:
        patch.setattr(jsonl, "append", no_space)
        assert "Make room" in printed("rescore", "run", "--scorer", "judge")
    assert len(fake.bodies) <= 8  # those that were under way
    assert "100.0% (30 of 30" in printed("rescore", "run")
