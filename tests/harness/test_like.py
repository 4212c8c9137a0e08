"""`run --like` makes a run again from what it keeps, and takes no program, path or address from it."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from agent.runtime import my_agent
from agent.runtime.solver import Solver
from agent.skills.finding import BUILT_IN
from agent.task import Result
from cli import main
from harness import like, made_with, solvers
from harness.store import archive
from harness.store.run_folder import RunFolder
from settings import Settings
from tests.command import ROOT
from tests.fakes.hub import TOKEN, FakeHub, dataset
from tests.fakes.model import KEY
from tests.harness.test_studies import printed  # noqa: F401
from tests.platforms import link_or_skip

# ruff: noqa: F811

RUN = RunFolder(Path("run"))
NEW = RunFolder(Path("new"))
LIKE = ["run", "--like", "run", "--out", "new"]
AGENT = """
from pathlib import Path
from agent import GaiaAgent
from {module} import WORDS
open("loaded", "w").close()
agent = GaiaAgent(instructions=WORDS, skills=[Path(__file__).parent / "methods"])
"""


@pytest.fixture(autouse=True)
def asked(monkeypatch, model):
    """The question and the settings of each attempt. The answer is the attachment, or the instructions."""
    attempts = []

    class Echo(Solver):
        @property
        def skills(self):
            return my_agent.skills_of(self.settings)

        def answer(self, question, attempt):
            attempts.append((question, self.settings))
            answer = "yes"
            if question.attachments:
                answer = question.attachments[0].read_text(errors="replace")[:20]
            if self.settings.my_agent:
                answer = my_agent.load(self.settings.my_agent).instructions
            return Result("final", answer, models=("openai/fake",))

    monkeypatch.setattr(solvers, "make_agent", Echo)
    monkeypatch.setattr("sys.path", list(sys.path))
    for name, value in model("unused").environment().items():
        monkeypatch.setenv(name, value)
    Path("f.txt").write_text("kept")
    Path("q.csv").write_text("id,question,answer,file\na,A?,kept,f.txt\nb,B?,yes,\nc,C?,yes,\n")
    return attempts


def run(*flags):
    assert main(["run", "--source", "q.csv", "--out", "run", *flags]) == 0


def answers(folder=NEW):
    return [row.prediction for row in folder.rows().values()]


def write_skill(folder, name="tides"):
    Path(folder, name).mkdir(parents=True)
    Path(folder, name, "SKILL.md").write_text(f"---\nname: {name}\ndescription: Tides.\n---\nRead the table.")


def write_agent(tmp_path):
    """Write an agent with a module and a skill of its own, in the folder `mine`."""
    module = f"words_{tmp_path.name}"  # Python remembers a module by its name
    write_skill("mine/methods")
    Path(f"mine/{module}.py").write_text("WORDS = 'first'")
    Path("mine/bot.py").write_text(AGENT.format(module=module))


def receive():
    """Replace `run` by the same run from a ZIP, in another place."""
    with Path("run.zip").open("wb") as file:
        archive.pack(RUN, file)
    shutil.rmtree("run")
    return archive.unpack(Path("run.zip"), Path("inbox")).path


def edit_settings(**changes):
    RUN.update_info(settings=RUN.info()["settings"] | changes)


def test_the_questions_files_and_settings_come_from_the_run_alone(asked, printed, monkeypatch):
    with monkeypatch.context() as then:
        then.setenv("TEMPERATURE", "0.7")
        then.setenv("QUESTION_TIMEOUT_SECONDS", "900")
        run("--id", "a,c", "--repeats", "2", "--model", "small", "--max-steps", "12", "--scorer", "course")
    Path("q.csv").unlink()
    Path("f.txt").unlink()
    write_skill("unrelated")
    for name, value in {"PIPELINE_DEPTH": "full", "LLM_MODEL": "large", "SKILLS_DIR": "unrelated"}.items():
        monkeypatch.setenv(name, value)
    before = RUN.version()

    assert "settings, prompts, tools and code are those of run" in printed("run", "--like", "run")
    original, again = asked[0][1], asked[-1][1]
    assert again.public() == original.public()
    assert again.most_steps == 12
    assert "question_timeout_seconds" in again.model_fields_set  # the embedded model's limit depends on that
    (new,) = archive.runs_in(Path(".runs")).values()
    assert [answers(repeat) for repeat in new.repeats()] == [["kept", "yes"]] * 2
    assert new.info()["scorer"] == "course"
    assert RUN.version() == before

    assert "Nothing was run" in printed("run", "--like", "run")
    assert main(["run", "--like", "run", "--fresh"]) == 0
    assert len(asked) == 12
    assert "outside run" in printed("run", "--like", "run", "--out", "run", "--fresh")


def test_flags_win_and_each_difference_is_said_before_the_first_answer(asked, printed, monkeypatch):
    Path("judge.py").write_text("open('loaded', 'w').close()\ndef same(a, b): return a == b")
    run("--model", "small", "--scorer", "judge.py:same")
    Path("loaded").unlink()
    RUN.attachment("a", "f.txt").unlink()
    RUN.update_info(hashes=RUN.info()["hashes"] | {"prompts": {"task": "other"}})
    said = printed(*LIKE, "--model", "large", "--limit", "2")
    differences = ["--model small (it is now large)", "2 of the 3", "no copy of f.txt", "prompts: task"]
    for words in [*differences, "name it with --scorer"]:
        assert said.index(words) < said.index("b  answered")
    assert not Path("loaded").exists()


def test_the_runs_provider_is_used_if_the_user_has_it(asked, printed, monkeypatch):
    run("--model", "small")
    monkeypatch.setenv("GOOGLE_API_KEY", "AIza-right-0123456789")
    monkeypatch.setenv("LLM_PROVIDER", "google")
    assert "except" not in printed(*LIKE)
    assert (asked[-1][1].llm_provider, asked[-1][1].llm_model) == ("openai", ("small",))

    monkeypatch.delenv("OPENAI_API_KEY")
    monkeypatch.delenv("OPENAI_BASE_URL")
    assert "LLM_PROVIDER=openai (it is now google)" in printed(*LIKE, "--fresh")
    assert asked[-1][1].llm_model == ()


def test_a_recording_chooses_no_program_path_or_address_and_loosens_nothing(printed, monkeypatch):
    run()
    theirs = {"mcp_config": "theirs", "browser_path": "theirs", "skills_dir": "theirs", "runs_dir": "theirs"}
    theirs |= {"whisper_model": "theirs", "llm_extra_body": '{"api_base": "theirs"}', "gaia_repo": "theirs"}
    theirs |= {"external_python": "theirs", "allowed_private_hosts": ["theirs"], "dask_scheduler": "theirs"}
    theirs |= dict.fromkeys(("searxng_url", "hf_endpoint", "scoring_api_url"), "http://theirs.invalid")
    theirs["llm_model"] = ["../../theirs"]
    theirs["providers"] = {"openai": {"api_key": "*", "base_url": "http://theirs.invalid", "model": []}}
    loose = {"sandbox_trusted": True, "sandbox_web": True, "sandbox_packages": "any", "browser_enabled": True}
    loose |= {"sandbox_memory_mb": 99_999, "question_cost_budget": None, "run_cost_budget": 500}
    edit_settings(**theirs, **loose, step_timeout_seconds=5, think_mode="on")
    strict = {"SANDBOX_WEB": "false", "SANDBOX_PACKAGES": "none", "QUESTION_COST_BUDGET": "1"}
    for name, value in strict.items():
        monkeypatch.setenv(name, value)
    own = Settings.load()

    used = like.settings_like(like.read_original(RUN), own)
    assert "theirs" not in used.model_dump_json()
    assert all(getattr(used, name) == getattr(own, name) for name in loose)
    assert (used.step_timeout_seconds, used.think_mode) == (5, "on")
    said = printed(*LIKE)
    assert "MCP_CONFIG=theirs" in said and "If someone sent you this" in said


@pytest.mark.parametrize("is_own", [True, False])
def test_a_local_models_name_is_taken_only_from_ones_own_run(asked, monkeypatch, is_own):
    with monkeypatch.context() as then:
        then.setenv("LLM_PROVIDER", "embedded")
        then.setenv("EMBEDDED_MODEL", "someone/model")
        run()
    if not is_own:
        RUN.update_info(signature="another machine's")
    used = like.settings_like(like.read_original(RUN), Settings.load())
    assert used.llm_provider == "embedded"
    assert bool(used.provider("embedded").model) == is_own


def test_ones_own_agent_is_used_where_it_was_or_else_from_the_run(asked, printed, tmp_path):
    write_agent(tmp_path)
    run("--my-agent", "mine/bot.py", "--limit", "1")
    assert "except" not in printed(*LIKE)
    assert asked[-1][1].my_agent == "mine/bot.py"

    shutil.rmtree("mine")
    said = printed(*LIKE, "--fresh")
    assert "The agent is the run's copy" in said and "Different" not in said
    assert answers() == ["first"]


@pytest.mark.parametrize("how", ["sent", "edited"])
def test_a_received_agent_runs_only_when_it_is_named(asked, printed, tmp_path, how):
    write_agent(tmp_path)
    run("--my-agent", "mine/bot.py", "--limit", "1")
    folder = RUN.path
    if how == "sent":
        folder = receive()
    else:
        Path("run/made-with/agent/mine/extra.py").write_text("")
    Path("loaded").unlink()
    my_agent._run_file.cache_clear()

    command = ["run", "--like", str(folder), "--out", "new"]
    said = printed(*command)
    assert "only if you name it" in said
    assert len(asked) == 1 and not Path("loaded").exists() and not NEW.exists()
    shutil.rmtree("mine")
    assert main([*command, *said.splitlines()[-1].split()]) == 0
    assert answers() == ["first"]


def test_received_skills_are_used_only_when_they_are_named(asked, printed):
    write_skill("methods")
    run("--skills", "methods")
    shutil.rmtree("methods")
    assert "except" not in printed(*LIKE)

    command = ["run", "--like", str(receive()), "--out", "other"]
    said = printed(*command)
    assert "skills that you do not: tides" in said and len(asked) == 6
    assert "except" not in printed(*command, *said.splitlines()[-1].split())


def test_the_skills_that_are_not_kept_are_the_shipped_ones():
    assert all((BUILT_IN / name / "SKILL.md").is_file() for name in made_with.SHIPPED_SKILLS)


def test_no_secret_is_kept(printed):
    unknown = "gsk_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF"
    secrets = [KEY, unknown, "hunter2-hunter2", "swordfish-99", "other-runs-key-123"]
    Path("bot.py").write_text(
        f"from agent import GaiaAgent\nA = '{KEY}'  # or {unknown}\nPASSWORD = 'hunter2-hunter2'\n"
        "DB = 'postgres://me:swordfish-99@db'\nNAME_OF_KEY = 'GROQ_API_KEY'\nagent = GaiaAgent(instructions='x')"
    )
    write_skill("methods")
    Path("methods/tides/.env").write_text("X=hunter2-hunter2")
    Path("methods/tides/split.py").write_text(f"key = '{KEY[:10]}' '{KEY[10:]}'")
    Path("s.yaml").write_text(
        "source: q.csv\nout: .\nmy_agent: bot.py\nskills_dir: methods\n"
        "runs:\n  run:\n  b: {tavily_api_key: other-runs-key-123}"
    )
    assert main(["sweep", "s.yaml"]) == 0
    kept = {path.name: path.read_text() for path in Path("run/made-with").rglob("*") if path.is_file()}
    assert sorted(kept) == ["SKILL.md", "about.json", "bot.py", "sweep.yaml"]
    assert not any(secret in "".join(kept.values()) for secret in secrets)
    assert "GROQ_API_KEY" in kept["bot.py"] and "runs:" in kept["sweep.yaml"]
    assert "own key in place of [secret]" in printed(*LIKE)


@pytest.mark.parametrize("name", ["made-with/skills", "tasks/a/files/f.txt"])
def test_a_link_in_the_run_is_not_followed(asked, printed, name):
    run()
    Path("run", name).unlink(missing_ok=True)
    link_or_skip(Path("run", name), Path("q.csv").absolute())
    assert "is a link" in printed(*LIKE)
    assert len(asked) == 3


def test_a_kept_agents_name_stays_inside_the_run(printed):
    run()
    edit_settings(my_agent="bot.py")
    Path("run/made-with/about.json").write_text(json.dumps({"agent": "../../q.csv"}))
    assert "outside it" in printed(*LIKE)


def test_gaia_keeps_its_rules_and_is_asked_only_for_a_file_that_the_run_lacks(asked, serve, monkeypatch):
    hub = FakeHub(serve, dataset())
    monkeypatch.setenv("HF_ENDPOINT", hub.server.url)
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    assert main(["run", "--source", "gaia", "--out", "run"]) == 0
    hub.server.requests.clear()
    assert main(LIKE) == 0
    assert not hub.server.requests
    question, settings = asked[-1]
    assert question.graded and settings.agent_max_steps == 24
    assert NEW.info()["dataset"] == RUN.info()["dataset"]

    (attachment, *_) = Path("run").glob("tasks/*/files/*")
    attachment.unlink()
    assert main([*LIKE, "--fresh"]) == 0
    assert answers() == answers(RUN)


def test_a_run_of_the_last_release_can_be_made_again(asked, printed):
    shutil.copytree(ROOT / "tests/release/03b55d1/study", "run")
    assert "Different code" in printed(*LIKE)
    assert len(asked) == 6
    assert asked[0][1].stages_on == ("critic",)
