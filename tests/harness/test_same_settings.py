"""Repeats and sweeps keep the settings that they began with, and a resume says what has changed."""

import shutil
from pathlib import Path

import pytest

import harness
from agent.models import catalogue
from agent.runtime.limits import Paused
from agent.runtime.solver import Solver
from agent.task import Result
from cli import main
from harness import solvers
from harness.same_settings import TRUST_WARNING
from harness.store.run_folder import RunFolder
from harness.sweep_file import read_sweep
from settings import Settings, UserError
from tests.command import ROOT
from tests.fakes.course import doubler
from tests.fakes.hub import TOKEN, FakeHub, dataset

RUN = RunFolder(Path("run"))
GROQ_KEY = "gsk_0123456789abcdef"


@pytest.fixture
def asked(monkeypatch, model):
    """The model that each answer was asked of. A model named `spent` has no quota, and nothing is sent."""
    models = []

    class Named(Solver):
        def answer(self, question, attempt):
            provider = catalogue.chosen_providers(self.settings)[0].id
            named = self.settings.llm_model or self.settings.provider(provider).model or ["fake"]
            if named[0] == "spent":
                raise Paused("No quota is left.")
            models.append(f"{provider}/{named[0]}")
            return Result("final", "yes", models=(models[-1],))

    monkeypatch.setattr(solvers, "make_agent", Named)
    for name, value in model("unused").environment().items():
        monkeypatch.setenv(name, value)
    Path("q.csv").write_text("id,question,answer\na,A?,yes\nb,B?,yes\n")
    return models


def run(*flags):
    return main(["run", "--source", "q.csv", "--out", "run", *flags])


def sweep(fixed, depths="minimal", source="q.csv"):
    Path("s.yaml").write_text(f"source: {source}\nout: s\n{fixed}\ngrid:\n  depth: [{depths}]\n")
    return main(["sweep", "s.yaml"])


def test_a_repeat_without_the_runs_flags_stops_and_names_them(asked, capsys):
    flags = ["--model", "small", "--depth", "standard", "--max-steps", "5"]
    assert run(*flags) == 0
    before = RUN.info()
    assert run("--repeats", "2") == 1
    said = capsys.readouterr().err
    assert all(flag in said for flag in ("--model small", "--depth standard", "--max-steps 5"))
    assert "STEP_CEILING" not in said
    assert RUN.info() == before
    assert run("--repeats", "2", *flags) == 0
    assert asked == ["openai/small"] * 4


@pytest.mark.parametrize("origin", ["own", "another machine", "edited", "unsigned"])
def test_only_settings_that_the_user_did_not_record_come_with_a_warning(asked, monkeypatch, capsys, origin):
    with monkeypatch.context() as patch:
        if origin == "another machine":
            patch.setattr("agent.runtime.signing._key", lambda: b"another key")
        assert run("--depth", "standard") == 0
    if origin == "edited":
        RUN.update_info(settings=RUN.info()["settings"] | {"mcp_config": "theirs.json"})
    if origin == "unsigned":
        RUN.update_info(signature=None)
    assert run("--repeats", "2") == 1
    said = capsys.readouterr().err
    assert "--depth standard" in said
    assert (TRUST_WARNING in said) == (origin != "own")


@pytest.mark.parametrize(
    ("before", "now", "advice"),
    [
        ({"THINK_MODE": "off"}, {}, "THINK_MODE=off (it is now auto)"),
        ({}, {"TEMPERATURE": "0.5"}, "no TEMPERATURE (it is now 0.5)"),
        ({"AGENT_MAX_STEPS": "12"}, {}, "STEP_CEILING=12 (it is now 40)"),
        ({"SANDBOX_WEB": "false"}, {}, "SANDBOX_WEB=false"),
        ({}, {"ACTION_FORMAT": "json"}, "ACTION_FORMAT=auto (it is now json)"),
        ({}, {"OPENAI_PROTOCOL": "responses"}, "no OPENAI_PROTOCOL (it is now responses)"),
        ({"MCP_CONFIG": "servers.json"}, {}, "MCP_CONFIG=servers.json (it is now unset)"),
        ({"OPENAI_BASE_URL": "http://127.0.0.1:1/v1"}, {}, "OPENAI_BASE_URL=http://127.0.0.1:1/v1"),
        ({"OPENAI_MODEL": "small"}, {"OPENAI_MODEL": "large"}, "--model small (it is now large)"),
        ({}, {"GROQ_API_KEY": GROQ_KEY, "LLM_PROVIDER": "groq"}, "LLM_PROVIDER=openai (it is now groq)"),
        ({}, {"HF_TOKEN": TOKEN}, "PROVIDER_FALLBACK_ORDER=openai (it is now openai,hf)"),
    ],
)
def test_any_setting_that_shapes_answers_stops_a_repeat(asked, monkeypatch, capsys, before, now, advice):
    with monkeypatch.context() as patch:
        for name, value in before.items():
            patch.setenv(name, value)
        assert run("--repeats", "2", "--limit", "1") == 0
    for name, value in now.items():
        monkeypatch.setenv(name, value)
    assert run() == run("--only", "a") == 1
    assert advice in capsys.readouterr().err
    with pytest.raises(UserError, match="every repeat"):
        harness.run("q.csv", "run")
    assert len(asked) == 2


def test_a_new_key_pace_or_budget_and_another_spelling_do_not_stop_a_repeat(asked, monkeypatch, capsys):
    assert run("--model", "small") == 0
    monkeypatch.setenv("OPENAI_API_KEY", "sk-another-0123456789")
    monkeypatch.setenv("OPENAI_MODEL", "small")
    monkeypatch.setenv("OPENAI_REQUEST_INTERVAL", "0.001")
    monkeypatch.setenv("LLM_PROVIDER", "openai")
    monkeypatch.setenv("RUN_TOKEN_BUDGET", "5000")
    assert run("--repeats", "2", "--concurrency", "1") == 0
    assert "another way" not in capsys.readouterr().err


def test_a_run_begins_with_the_settings_of_its_first_answer(asked):
    assert run("--repeats", "2", "--model", "spent") == 1
    assert run("--model", "small", "--limit", "1") == 0
    assert run("--model", "spent") == 1
    assert run("--model", "small") == 0
    assert asked == ["openai/small"] * 4


def test_a_resume_with_another_model_does_not_become_the_runs_own(asked):
    assert run("--limit", "1", "--model", "small") == run("--model", "large") == 0
    assert run("--repeats", "2", "--model", "large") == 1
    assert run("--repeats", "2", "--model", "small") == 0


def test_a_resume_with_another_model_says_so_first(asked, monkeypatch, capsys, caplog):
    run("--limit", "1", "--model", "small")
    capsys.readouterr()
    assert run("--limit", "1", "--model", "large") == 0
    assert "another way" not in capsys.readouterr().err  # there was nothing to answer
    assert run("--model", "large") == 0
    said = capsys.readouterr().err
    assert said.index("came from openai/small") < said.index("model was small and is now large")
    assert said.index("model was small and is now large") < said.index("b  right")

    Path("q.csv").write_text(Path("q.csv").read_text() + "c,C?,yes\n")
    harness.run("q.csv", "run", Settings(groq_api_key=GROQ_KEY))
    assert "provider was openai and is now groq" in caplog.text
    assert asked == ["openai/small", "openai/large", "groq/fake"]


def test_a_local_server_that_now_offers_another_model_stops_a_repeat(model, course, monkeypatch, capsys):
    fake = model(doubler, models=["old"])
    course(1)
    monkeypatch.setenv("LLAMACPP_BASE_URL", fake.url)
    assert main(["run", "--out", "run"]) == 0
    fake.models = ["new", "old"]
    assert main(["run", "--out", "run", "--repeats", "2"]) == 1
    assert "--model old (it is now new)" in capsys.readouterr().err
    assert main(["run", "--out", "run", "--repeats", "2", "--model", "old"]) == 0
    assert [body["model"] for body in fake.bodies] == ["old", "old"]


def test_practice_goes_on_although_its_addresses_change(asked):
    command = ["run", "--source", "practice", "--limit", "1", "--repeats"]
    assert main([*command, "2"]) == main([*command, "3"]) == 0
    assert len(asked) == 3


def test_an_earlier_releases_run_takes_a_repeat_with_the_settings_that_are_named(
    asked, course, monkeypatch, capsys
):
    shutil.copytree(ROOT / "tests" / "release" / "course", "run")
    course(8, {"crates.csv": b""})
    command = ["run", "--out", "run", "--repeats", "2", "--id", "t2"]
    assert main(command) == 1
    advice = [line.split(" (it is now")[0].split() for line in capsys.readouterr().err.splitlines()]
    for words in advice:
        if words[0].startswith("--"):
            command += words
        elif len(words) == 1:
            monkeypatch.setenv(*words[0].split("=", 1))
    assert main(command) == 0
    assert list(RUN.repeat(2).rows()) == ["t2"]


@pytest.mark.parametrize(
    ("before", "now", "advice"),
    [
        ("model: small", "model: large", "model: small (it is now large)"),
        ("think_mode: off", "", "think_mode: off (it is now auto)"),
        ("", "max_steps: 5", "max_steps: 12 (it is now 5)"),
        ("repeats: 2", "", "repeats: 2, or more"),
        ("id: a", "id: b", "keep its task a"),
        ("", "limit: 1", "keep its task b"),
    ],
)
def test_a_sweep_whose_fixed_options_changed_stops_before_any_run(asked, capsys, before, now, advice):
    assert sweep(before) == 0
    answers = len(asked)
    report = Path("s/sweep.json").read_bytes()
    assert sweep(now, "standard, minimal") == 1
    assert advice in capsys.readouterr().err
    assert len(asked) == answers
    assert Path("s/sweep.json").read_bytes() == report
    assert sweep(before, "standard, minimal") == 0
    assert len(asked) == 2 * answers


def test_a_sweep_stops_at_another_source_but_takes_more_tasks_and_repeats(asked, capsys):
    assert sweep("limit: 1") == 0
    shutil.copy("q.csv", "other.csv")
    assert sweep("limit: 1", "standard, minimal", source="other.csv") == 1
    assert "not file:other.csv" in capsys.readouterr().err
    assert len(asked) == 1
    assert sweep("repeats: 2", "standard, minimal") == 0
    assert len(asked) == 8


def test_a_sweeps_new_run_uses_the_commit_and_split_that_it_began_on(asked, serve, monkeypatch):
    hub = FakeHub(serve, dataset())
    monkeypatch.setenv("HF_ENDPOINT", hub.server.url)
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    assert sweep("split: test", source="gaia") == 0
    hub.commits["2" * 40] = dataset()
    assert sweep("", "standard, minimal", source="gaia") == 0
    planned = read_sweep(Path("s.yaml"))
    new, old = (planned.folder(label).info()["dataset"] for label in planned.runs)
    assert new == old
    assert (new["revision"], new["split"]) == ("1" * 40, "test")


def test_repeats_go_on_with_no_key_where_the_agent_has_its_own_model():
    Path("q.csv").write_text("id,question\na,A?\n")
    Path("mine.py").write_text(OWN_MODEL)
    assert run("--my-agent", "mine.py") == run("--my-agent", "mine.py", "--repeats", "2") == 0
    assert RUN.repeat(2).rows()["a"].prediction == "7"


OWN_MODEL = """
from smolagents import ChatMessage, Model
from agent import GaiaAgent

class Seven(Model):
    def generate(self, messages, **options):
        return ChatMessage("assistant", "FINAL ANSWER: 7")

agent = GaiaAgent(model=Seven(model_id="seven"))
"""


@pytest.mark.parametrize("now", [{}, {"ACTION_FORMAT": "text", "OPENAI_PROTOCOL": "chat"}])
def test_a_run_from_before_formats_and_protocols_resumes_and_repeats(asked, monkeypatch, capsys, now):
    assert run("--limit", "1") == 0
    stored = RUN.info()["settings"]
    del stored["action_format"], stored["providers"]["openai"]["protocol"]
    stored["providers"]["openai"]["max_retries"] = 3
    RUN.update_info(settings=stored)
    for name, value in now.items():
        monkeypatch.setenv(name, value)
    assert run() == run("--repeats", "2") == 0
    assert len(asked) == 4 and "another way" not in "".join(capsys.readouterr())
