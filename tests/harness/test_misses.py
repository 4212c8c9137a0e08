"""What comes after a score: GAIA without the course, diagnoses, labels, groups and advice."""

import json
import re
from pathlib import Path

import pytest

from agent.models.messages import tokens
from agent.runtime.solver import Solver
from agent.task import Result
from cli import main
from harness import load_tasks, solvers
from harness.reports import summarize
from harness.reports.advice import kinds_of_fault
from harness.store import archive, outcomes
from harness.store.run_folder import RunFolder
from settings import Settings
from tests.command import ROOT
from tests.fakes.hub import FakeHub, dataset
from tests.fakes.model import KEY, error, text_of

RUN = RunFolder(Path("run"))
QUESTIONS = """id,question,answer,Topic,Needs
a,A?,yes,Maps,x
b,B?,no, maps ,
c,C?,no,Birds,y
d,D?,never,,y
"""


@pytest.fixture(autouse=True)
def says_yes(monkeypatch):
    """A solver that takes two steps, and answers yes."""

    class SaysYes(Solver):
        output = "Nothing found."

        def answer(self, question, attempt):
            for code in ("print(web_search('x'))", "print(read('y'))"):
                attempt.trace.note("step", thought="Look.", code=code, observation=self.output)
            return Result("final", "yes")

    monkeypatch.setattr(solvers, "make_agent", SaysYes)
    monkeypatch.setenv("SECOND_TRY", "off")
    Path("q.csv").write_text(QUESTIONS)
    return SaysYes


@pytest.fixture
def cli(capsys):
    def call(line, *more, status=0):
        capsys.readouterr()
        assert main([*line.split(), *more]) == status
        printed = capsys.readouterr()
        return printed.out + printed.err

    return call


@pytest.fixture
def reader(model, monkeypatch, cli):
    """`reader(*script)` makes the run, and gives the model that will diagnose it."""

    def start(*script):
        cli("run --source q.csv --out run")
        fake = model(*script)
        for name, value in fake.environment().items():
            monkeypatch.setenv(name, value)
        return fake

    return start


def opinion(fault, step="Step 2"):
    return f"WHY: It never looked.\nSTEP: {step}\nFAULT: {fault}"


@pytest.fixture
def gaia(course, serve, monkeypatch):
    """The course asks GAIA's task `b`."""
    fake = course(1)
    fake.questions[0]["task_id"] = "b"
    monkeypatch.setenv("HF_ENDPOINT", FakeHub(serve, dataset(), gated=False).server.url)
    return fake


def test_a_run_without_the_course_never_meets_its_questions(gaia, cli):
    cli("run --without-course --level 1")
    folder = RunFolder(Settings.load().runs_dir / "gaia-validation-without-course")
    assert list(folder.rows()) == ["a"]
    cli("run --source gaia --out", str(folder.path))  # it remembers
    assert sorted(folder.rows()) == ["a", "c"]
    assert "There is no task b" in cli("run --without-course --only b", status=1)
    assert [task.task_id for task in load_tasks("gaia", without_course=True)] == ["a", "c"]


def test_without_the_courses_list_nothing_is_run(gaia, cli):
    gaia.failures["/questions"] = [404] * 9
    assert "cannot be left out" in cli("run --without-course --out run", status=1)
    assert not RUN.exists()


def test_the_course_is_left_only_out_of_gaia_and_only_from_the_start(gaia, cli):
    assert "is for GAIA" in cli("run --without-course --source q.csv", status=1)
    cli("run --source gaia --out run")
    assert "Use another --out" in cli("run --without-course --out run", status=1)


def test_a_submission_offers_the_other_questions(course, cli):
    course(1)
    cli("run --out run")
    offer = "gaia-agent run --without-course --level 1"
    assert offer in cli("submit run --username me --agent-code https://example.org/code --yes")
    assert cli("report run").strip().endswith(offer)
    assert offer in cli("diagnose run")


def test_each_miss_is_diagnosed_once_and_the_report_ends_with_the_remedy(reader, cli):
    fake = reader(
        opinion("guessed"),
        "**Why:** It added.\n**Step**: 9\n**Fault:** Wrong calculation.",
        opinion("guessed"),
    )
    assert "gaia-agent diagnose" in cli("report run").splitlines()[-1]
    printed = cli("diagnose run")
    assert "b: guessed, at Step 2. It never looked. (The opinion of openai/fake.)" in printed
    assert "c: wrong calculation. It added." in printed  # there is no step 9
    assert '"accepted_answers": ["no"]' in text_of(fake.bodies[0]) and "## Step 2" in text_of(fake.bodies[0])

    assert "Every miss has a diagnosis" in cli("diagnose run")
    assert len(fake.bodies) == 3
    ending = cli("report run --html page.html").splitlines()[-2]
    assert ending.startswith("""The commonest fault is "guessed", in 2 of 3 failures, in a model's opinion""")
    assert "STAGES_ON=critic" in ending and "STAGES_ON=critic" in Path("page.html").read_text("utf-8")
    assert "Diagnosis: guessed, at Step 2" in cli("show run b")
    assert (summarize(RUN).score.right, summarize(RUN).failures) == (1, {"wrong answer": 3})


def test_a_diagnosis_lapses_with_its_answer_or_its_verdict(reader, cli):
    reader(opinion("guessed"))
    cli("diagnose run")
    cli("run --source q.csv --out run --only b")
    cli("rescore run --task c --right --reason fine")
    assert summarize(RUN).faults == {"guessed": 1, "wrong answer": 1}


def test_a_reply_with_no_kind_is_asked_again_and_then_left(reader, cli):
    fake = reader("It was unlucky.", opinion("guessed"), opinion("guessed or misread text"))
    assert cli("diagnose run", status=1).count("named no kind of fault") == 2
    assert summarize(RUN).diagnosed == {"guessed": 1} and len(fake.bodies) == 6


def test_diagnoses_outlast_a_failing_model_and_hold_no_key(reader, cli):
    reader(opinion("guessed").replace("It never", f"<b>{KEY}"), error("openai", 401, "Incorrect API key"))
    assert "The same command goes on" in cli("diagnose run", status=1)
    assert summarize(RUN).diagnosed == {"guessed": 1}
    assert KEY not in RUN.file("diagnoses.jsonl").read_text()
    cli("report run --html page.html")
    assert "&lt;b&gt;" in Path("page.html").read_text("utf-8")


def test_long_steps_are_cut_to_fit_a_small_window(says_yes, reader, cli, monkeypatch):
    says_yes.output = "1, 2, " * 10_000 + "No. " + "1, 2, " * 10_000
    fake = reader(opinion("guessed"))
    monkeypatch.setenv("CONTEXT_TOKENS", "2500")
    cli("diagnose run")
    assert tokens(text_of(fake.bodies[0])) < 2500 and "print(read('y'))" in text_of(fake.bodies[0])
    assert '_output_of": ["Step 1", "Step 2"]' in text_of(fake.bodies[0])  # although "No." was cut


def test_labels_are_added_removed_grouped_and_kept_in_a_zip(cli):
    cli("run --source q.csv --out run --repeats 2")
    cli("label run a Hard", "needs  a map")
    assert "Task b: hard" in cli("label run b hard HARD")
    assert "Task a: Hard\n" in cli("label run a --remove", "Needs a map")
    assert "has no label easy" in cli("label run a easy --remove", status=1)
    assert "There is no task z" in cli("label run z easy", status=1)
    with Path("run.zip").open("wb") as file:
        archive.pack(RUN, file)
    groups = summarize(archive.unpack(Path("run.zip"), Path("received"))).groups["label"]
    assert [(group.name, group.tasks, group.score.right) for group in groups] == [
        ("Hard", 2, 2),
        ("(none)", 2, 0),
    ]


def test_a_report_groups_by_any_column_however_it_is_spelt(cli):
    cli("run --source q.csv --out run")
    groups = json.loads(cli("report run --by topic --json"))["groups"]["topic"]
    found = [(group["name"].lower(), group["tasks"], group["score"]["right"]) for group in groups]
    assert found == [("maps", 2, 1), ("birds", 1, 0), ("(none)", 1, 0)]
    assert re.search(r"wrong answer +3 +0\.0%", cli("report run --by fault"))
    assert "Topic, Needs" in cli("report run --by colour", status=1)


def test_a_report_groups_by_a_nested_column_and_by_each_item_of_a_list(cli):
    rows = [{"question": "A?", "answer": "yes", "about": {"tools": ["web", "maps"]}}]
    rows.append({"question": "B?", "answer": "no", "about": {"tools": ["web"]}})
    Path("q.json").write_text(json.dumps(rows))
    cli("run --source q.json --out run")
    groups = summarize(RUN, ["about.tools"]).groups["about.tools"]
    assert [(group.name, group.score.accuracy) for group in groups] == [("web", 0.5), ("maps", 1)]


def test_every_fault_has_a_remedy_that_names_real_settings_and_skills():
    kinds = kinds_of_fault()
    assert {*outcomes._BY_STOP_REASON.values()} - {outcomes.NOT_RUN} <= kinds["recorded"].keys()
    remedies = " ".join(
        [*kinds["recorded"].values(), *(kind["remedy"] for kind in kinds["diagnosed"].values())]
    )
    assert set(re.findall(r"\b[A-Z]+_[A-Z_]+\b", remedies)) <= set(Settings.variables())
    for stages in re.findall(r"STAGES_ON=([a-z,]*[a-z])", remedies):
        assert set(stages.split(",")) <= Settings.load({"STAGES_ON": stages}).stages
    assert all((ROOT / "skills" / name).is_dir() for name in re.findall(r"skills? `([\w-]+)`", remedies))
