"""What the releases stored opens and replays whole.

Release 03b55d1 wrote all that is in the folder of that name, against a scripted model on loopback:

- `study/` has two repeats, a critic that sends one answer back, a POST from the code, and a corrected verdict.
- `chat/` is a conversation of two turns, and `sweep/` has two runs that a judge scored.
- `printed/` is what its commands printed and exported. The system prompts are left out of messages.jsonl.

Release 1235f21 wrote `course/` and `critic/`. Its critic was one request among the agent's own.
"""

import json
import shutil
import socket
import threading
import zipfile
from collections import defaultdict
from pathlib import Path

import pytest

from agent import GaiaAgent
from cli import main
from harness import chats
from harness.listener import Listener
from harness.store import archive
from harness.store.run_folder import RunFolder
from tests.fakes.model import code, text_of

HERE = Path(__file__).parent
SWEPT = ["sweep/model-fake-9183d5", "sweep/model-other-eacafa"]
RUNS_OF_03B55D1 = ["study", "study/repeats/2", "chat", *SWEPT]


@pytest.fixture(autouse=True)
def stored(offline):
    shutil.copytree(HERE / "03b55d1", ".", dirs_exist_ok=True)
    shutil.copytree(HERE / "course", "course")
    shutil.copytree(HERE / "critic", "critic")


@pytest.fixture
def printed(capsys):
    """`printed(*arguments)` runs a command that must succeed, and gives what it printed."""

    def run(*arguments):
        capsys.readouterr()
        assert main(list(arguments)) == 0
        return capsys.readouterr().out

    return run


def lines(path):
    return [json.loads(line) for line in Path(path).read_bytes().splitlines()]


def then(name):
    return Path("printed", name).read_text("utf-8")


def holds(now, before):
    """Whether `now` has every value that `before` has. Its objects may have gained fields."""
    if isinstance(before, dict):
        return all(name in now and holds(now[name], value) for name, value in before.items())
    if isinstance(before, list):
        return len(now) == len(before) and all(map(holds, now, before))
    return now == before


@pytest.mark.parametrize("name", [*RUNS_OF_03B55D1, "course", "critic"])
def test_every_task_and_row_reads_as_it_was_written(name):
    folder = RunFolder(Path(name))
    assert holds([task.model_dump(mode="json") for task in folder.tasks()], lines(f"{name}/tasks.jsonl"))
    rows = [row.model_dump(mode="json") for row in folder.rows().values()]
    assert rows and holds(rows, lines(f"{name}/results.jsonl"))


@pytest.mark.parametrize("name", RUNS_OF_03B55D1)
def test_every_event_reads_as_it_was_written(name):
    folder = RunFolder(Path(name))
    for task in folder.tasks():
        written = lines(f"{name}/tasks/{task.task_id}/trace.jsonl")
        read = [event for event in folder.events(task.task_id) if event["type"] != "critic"]
        assert written and holds(read, written)


@pytest.mark.parametrize("name", [*RUNS_OF_03B55D1, "critic"])
def test_the_report_has_every_total_that_it_had(name, printed):
    before = json.loads(Path(name, "summary.json").read_bytes())
    assert holds(json.loads(printed("report", name, "--json")), before)


def test_the_verdicts_of_a_correction_and_of_a_judge_still_apply():
    first, second = (repeat.rows() for repeat in RunFolder(Path("study")).repeats())
    assert [row.correct for row in first.values()] == [True, True, True]
    assert [row.correct for row in second.values()] == [True, False, False]
    assert first["tree"].verdict.reason == "Ulmus is the elm's Latin name."
    judged = [RunFolder(Path(name)).rows()["d"].verdict for name in SWEPT]
    assert [(verdict.scorer, verdict.correct) for verdict in judged] == [("judge", True), ("judge", False)]


def test_show_and_report_print_what_they_did(printed):
    assert printed("show", "study") == then("tasks.txt")
    assert printed("show", "study", "crates", "--full") == then("crates.txt")
    figures, _, advice = printed("report", "study", "--html", "report.html").partition("\nThe commonest")
    assert figures == then("report.txt") and '"wrong answer"' in advice
    page = Path("report.html").read_text("utf-8")
    assert page.count('<details class="task">') == 6
    assert all(text in page for text in ("Tuesday was left out", "http.request(", "Latin name"))
    assert "B gained 0 and lost 1" in printed("compare", *SWEPT)


@pytest.mark.parametrize("name", ["answers.csv", "answers.jsonl"])
def test_the_answers_export_as_they_did(name, printed):
    printed("export", "study", "--out", name)
    assert Path(name).read_bytes() == Path("printed", name).read_bytes()


def test_the_conversations_export_as_they_did(printed):
    printed("export", "study", "--format", "messages")
    exported = lines("study/messages.jsonl")
    for line in exported:
        assert line["messages"].pop(0)["role"] == "system"
    assert exported == lines("printed/messages.jsonl")

    printed("export", "study", "--format", "inspect")
    with zipfile.ZipFile("study/log.eval") as log:
        samples = json.loads(log.read("summaries.json"))
    assert [sample["scores"]["gaia"]["value"] for sample in samples] == list("CCCICI")


@pytest.mark.parametrize(
    ("name", "answers"), [("study", 6), ("chat", 2), (SWEPT[0], 1), ("course", 7), ("critic", 1)]
)
def test_a_replay_takes_every_step_again_and_sends_nothing(name, answers, printed, monkeypatch):
    replayed, connections = [], []
    solve = GaiaAgent.solve

    def watched(agent, question, *, on_event, **options):
        def tell(event):
            replayed.append(event)
            on_event(event)

        return solve(agent, question, on_event=tell, **options)

    def refuse(_, address):
        connections.append(address)
        raise ConnectionRefusedError

    monkeypatch.setattr(GaiaAgent, "solve", watched)
    monkeypatch.setattr("agent.stages.vote._lead", lambda results: 0)  # or a slow voter is stopped early
    monkeypatch.setattr("urllib3.connection.HTTPConnection.connect", lambda self: refuse(self, self.host))
    monkeypatch.setattr(socket, "create_connection", lambda address, *_, **__: refuse(None, address))
    assert f"{answers} of {answers} answers are the same" in printed("replay", name)
    assert connections == []

    recorded = [event for trace in Path(name).rglob("trace.jsonl") for event in lines(trace)]
    finished = {event["task_id"] for event in recorded if event["type"] == "answer"}
    steps = digests(event for event in recorded if event["task_id"] in finished)
    assert steps and {key: digests(replayed)[key] for key in steps} == steps


def digests(events):
    """The digest of each step, by task and agent. They are sorted, since repeats are replayed at once."""
    found = defaultdict(list)
    for event in events:
        if event["type"] == "step":
            found[event["task_id"], event["agent"]].append(event["digest"] or "no code")
    return defaultdict(list, {key: sorted(values) for key, values in found.items()})


def test_a_finished_run_and_a_finished_sweep_ask_for_nothing_more(model, monkeypatch, printed):
    fake = model("Not to be asked.", models=("fake", "other"))
    recorded = RunFolder(Path(SWEPT[0])).info()["settings"]
    variables = fake.environment() | {"OPENAI_MODEL": "fake", "OPENAI_PRICE": "1,4"}
    variables["ALLOWED_PRIVATE_HOSTS"] = ",".join(recorded["allowed_private_hosts"])
    for name, value in (variables | {"BROWSER_ENABLED": "false"}).items():
        monkeypatch.setenv(name, value)
    for run_file in Path().rglob("run.json"):  # the recorded model's port is gone
        text = run_file.read_text("utf-8").replace(recorded["providers"]["openai"]["base_url"], fake.url)
        run_file.write_text(text, "utf-8")

    table = printed("sweep", "sweep.yaml", "--out", "sweep")
    figures = {word for word in then("sweep.txt").split() if word not in ("Tokens/task", "110")}
    assert figures | {"100", "10"} <= set(table.split())  # the tokens are given as input and output
    monkeypatch.setenv("STAGES_ON", "critic")
    assert "3 of 3 answered" in printed("run", "--source", "questions.jsonl", "--out", "study")
    assert printed("show", "study") == then("tasks.txt")
    assert fake.bodies == []


def test_the_conversation_goes_on_with_its_turns_and_its_files(model):
    fake = model(code("final_answer(open('list.txt').read().split()[-1] + open('trees.txt').read()[:3])"))
    chat = RunFolder(Path("chat"))
    chats.add_question(chat, "Which came last, and which first?", [], fake.settings())
    chats.answer(chat, fake.settings(), Listener(), threading.Event())
    assert [row.prediction for row in chat.rows().values()] == ["2", "3", "oakElm"]
    assert all(turn in text_of(fake.bodies[0]) for turn in ("Save the trees", "Add one more"))


@pytest.mark.parametrize("name", ["study", "chat"])
def test_its_zip_opens_whole(name):
    def contents(folder):
        return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    with Path("run.zip").open("wb") as file:
        archive.pack(RunFolder(Path(name)), file)
    assert contents(archive.unpack(Path("run.zip"), Path("runs")).path) == contents(HERE / "03b55d1" / name)
