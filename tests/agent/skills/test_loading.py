"""A skill's way from its folder to the model, the sandbox, the trace, workers and a Space."""

import json
import pickle
import re
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import cli
from agent import GaiaAgent
from agent.models import embedded
from agent.models.messages import Completion
from agent.runtime import my_agent
from agent.runtime.replay import Recording
from agent.task import Question
from harness.integrations.deploy_files import ELSEWHERE, prepare
from harness.integrations.workers import ExecutorAgent
from harness.provenance import hashes_of
from harness.store.starts import differing_parts
from settings import Settings, UserError
from tests.command import ROOT
from tests.fakes.model import KEY, code, final, python, text_of
from ui.users import Users

USE = (code("skill('tides'); import tide"), code("final_answer(tide.height())"))
RUN = "import subprocess; _ = subprocess.run(['python', '.skills/tides/scripts/tide.py'])"


@pytest.fixture(params=["confined", "restricted"])
def at_each_level(request):
    if request.param == "restricted":
        request.getfixturevalue("without_landlock")


def test_the_prompt_has_the_description_and_the_code_gets_the_rest(model, solve, write_skill):
    write_skill()
    fake = model(*USE)
    result = solve(GaiaAgent(fake.settings(), skills="mine"), output_folder=Path("out"))
    assert (result.answer, result.files) == ("7", ())
    first = text_of(fake.bodies[0])
    assert "  tides: Use for tide heights.\n" in first and "  chess: " in first and "tide.height" not in first
    assert "Call tide.height()." in fake.last_message(1)
    assert ".skills/tides/, which has: assets/height.txt, scripts/tide.py" in fake.last_message(1)


@pytest.mark.usefixtures("at_each_level")
def test_the_first_request_is_short_at_each_level(model, solve):
    fake = model(python("final_answer(1)"))
    solve(fake.settings(browser_enabled=True))
    assert len(text_of(fake.bodies[0]) + json.dumps(fake.bodies[0]["tools"][0])) < 4000


@pytest.mark.usefixtures("at_each_level")
def test_its_files_can_be_used_and_no_others(steps, write_skill):
    folder = write_skill().absolute()
    (folder / ".env").write_text("PRIVATE=1")
    (folder / "notes.md").write_text(f"The key is {KEY}.")
    loaded, ran, notes, listed, original, unknown, _, after_crash = steps(
        "print(skill('Tides'))",
        RUN,
        "print(read('.skills/tides/notes.md'), open('.skills/tides/notes.md').read()[::-1])",
        "import os; print(sorted(os.listdir('.skills/tides')))",
        f"open({str(folder / '.env')!r})",
        "skill('../mine')",
        "os._exit(1)",
        "from scripts import tide; print(tide.height())",
        skills_dir=folder,
    )
    assert loaded.count("Call tide.height().") == 1 and ran == "height 7" and after_crash == "7"
    assert "The key is" in notes and KEY[::-1] not in notes and KEY not in json.dumps(steps.events)
    assert listed == "['SKILL.md', 'assets', 'notes.md', 'scripts']" and "PermissionError" in original
    assert "There is no skill ../mine. The skills are chess," in unknown


def test_a_tool_of_the_users_may_be_named_skill(model, solve):
    def skill(name: str) -> str:
        """A player's rating."""
        return f"{name} 9"

    assert (
        solve(GaiaAgent(model(code("final_answer(skill('Ada'))")).settings(), tools=[skill])).answer
        == "Ada 9"
    )


def test_the_embedded_model_is_told_only_of_the_users_skills(monkeypatch, solve, write_skill):
    bodies = []
    monkeypatch.setattr(embedded, "chat", lambda body, *_: bodies.append(body) or Completion(text=final(1)))
    solve(Settings(llm_provider="embedded"))
    assert "skill" not in text_of(bodies[-1])
    solve(Settings(llm_provider="embedded", skills_dir=write_skill()))
    assert "tides: Use for tide heights." in text_of(bodies[-1]) and "chess: " not in text_of(bodies[-1])


def test_a_run_replays_without_the_skill_and_chooses_no_path(model, monkeypatch, write_skill, capsys):
    write_skill()
    Path("set.jsonl").write_text(json.dumps({"task_id": "q", "question": "What is it?", "answer": "7"}))
    with monkeypatch.context() as patch:
        for name, value in (model(*USE).environment() | {"SKILLS_DIR": "mine"}).items():
            patch.setenv(name, value)
        assert cli.main(["run", "--source", "set.jsonl", "--out", "run"]) == 0
    assert "tides" in json.loads(Path("run/run.json").read_text())["hashes"]["skills"]

    Path("mine/tides/SKILL.md").write_text("It would be an error to read this.")
    shutil.rmtree("mine/tides/scripts")
    trace = Path("run/tasks/q/trace.jsonl")
    trace.write_text(trace.read_text().replace('"settings": {', '"settings": {"skills_dir": "mine", '))
    assert cli.main(["replay", "run"]) == 0 and "1 of 1 answers are the same" in capsys.readouterr().out


@pytest.mark.usefixtures("at_each_level")
def test_a_recorded_file_cannot_leave_the_questions_folder(model, solve, write_skill, tmp_path):
    solve(model(*USE).settings(skills_dir=write_skill()))
    events = list(solve.events)
    solve.of("tool")[0]["made"][str(tmp_path / "escaped.txt")] = "eA=="
    solve(model().settings(), recording=Recording(events, offline=True))
    assert not (tmp_path / "escaped.txt").exists()


def test_a_resumed_question_keeps_the_skill_as_it_loaded_it(model, solve, write_skill):
    stop = threading.Event()
    fake = model(USE[0], lambda body: stop.set() or code("pass"))
    assert solve(fake.settings(skills_dir=write_skill(height=7)), stop=stop).stop_reason == "stopped"
    earlier = list(solve.events)
    resumed = model(USE[1])
    assert (
        solve(resumed.settings(skills_dir=write_skill(height=8)), recording=Recording(earlier)).answer == "7"
    )
    assert len(resumed.bodies) == 1


def test_an_edit_to_any_of_its_files_changes_its_hash(write_skill):
    before = hashes_of(GaiaAgent(Settings(), skills=write_skill(height=7)))
    moved = hashes_of(GaiaAgent(Settings(), skills=write_skill("moved/tides", height=7)))
    edited = hashes_of(GaiaAgent(Settings(), skills=write_skill(height=8)))
    assert differing_parts([before, moved]) == {} and differing_parts([before, edited]) == {
        "skills": ["tides"]
    }


@pytest.mark.parametrize("named_by", ["SKILLS_DIR", "skills="])
def test_a_worker_is_sent_the_skills(model, write_skill, named_by):
    class Pool(ThreadPoolExecutor):
        def submit(self, function, spec, question, files, options, flag):
            return super().submit(function, pickle.loads(pickle.dumps(spec)), question, files, options, flag)

    write_skill()
    Path("own.py").write_text("from agent import GaiaAgent\nagent = GaiaAgent(skills=['mine'])")
    chosen = {"SKILLS_DIR": {"skills_dir": "mine"}, "skills=": {"my_agent": "own.py"}}[named_by]
    with Pool() as pool:
        settings = model(*USE).settings(worker_keys="shared", **chosen)
        remote = ExecutorAgent(pool, settings, my_agent.make_agent, capacity=1)
        shutil.rmtree("mine")
        my_agent._run_file.cache_clear()  # a worker runs the agent's file for itself
        assert remote.solve(Question("What is it?")).answer == "7"
    assert "tides" in hashes_of(remote)["skills"]


def test_visitors_get_only_the_built_in_skills(monkeypatch, write_skill):
    monkeypatch.setenv("SYSTEM", "spaces")
    monkeypatch.setenv("SPACE_ID", "owner/agent")
    users = Users(Settings(space_id="owner/agent", skills_dir=write_skill()))
    names = {
        who: {skill.name for skill in my_agent.skills_of(users.find(who, KEY).settings)}
        for who in ("owner", "guest")
    }
    assert names["owner"] - names["guest"] == {"tides"} and "chess" in names["guest"]


def test_deploy_takes_whole_skills(write_skill, tmp_path):
    root = tmp_path / "clone"
    for folder in ("skills/added", "shelf/set", "own/given", "unused/other"):
        write_skill(root / folder)
    for name in ("app.py", "README.md", "requirements.txt", "shelf/set/.env"):
        (root / name).write_text("text")
    outside = write_skill(tmp_path / "outside/tides")
    (root / "mine.py").write_text("agent = GaiaAgent(skills=['own/given', '../outside'])\nname = 'scripts'")

    upload = prepare(root, Settings(skills_dir=root / "shelf", my_agent=str(root / "mine.py")))
    for folder in ("skills/added", "shelf/set", "own/given"):
        parts = {name.removeprefix(folder) for name in upload.files if name.startswith(folder)}
        assert parts == {"/SKILL.md", "/scripts/tide.py", "/assets/height.txt"}
    assert upload.variables["SKILLS_DIR"] == "shelf" and "unused/" in upload.left_out
    assert upload.missed == {"../outside": ELSEWHERE}

    with pytest.raises(UserError, match=r"SKILLS_DIR names .* Move it here"):
        prepare(root, Settings(skills_dir=outside))
    (root / "skills/added/SKILL.md").write_text("No header.")
    with pytest.raises(UserError, match="added cannot be used"):
        prepare(root, Settings())


def test_the_manuals_example(model, monkeypatch, capsys):
    page = (ROOT / "docs/reference/extending.md").read_text(encoding="utf-8")
    section = page.partition("\n## Skills\n")[2]
    main_file, script, program = re.findall(r"(?s)```(?:markdown|python)\n(.*?)```", section)[:3]
    Path("my-skills/roman-numerals/scripts").mkdir(parents=True)
    Path("my-skills/roman-numerals/SKILL.md").write_text(main_file)
    Path("my-skills/roman-numerals/scripts/numerals.py").write_text(script)
    fake = model(
        code("skill('roman-numerals')"),
        code("from numerals import to_number; final_answer(to_number('MCMXIV'))"),
    )
    for name, value in fake.environment().items():
        monkeypatch.setenv(name, value)
    exec(program, {})
    assert capsys.readouterr().out == "1914\n"
