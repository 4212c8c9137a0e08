import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from settings import Settings, UserError


def test_flags_beat_the_environment_which_beats_dotenv(monkeypatch):
    Path(".env").write_text("AGENT_MAX_STEPS=1\nVOTE_RUNS=1\nCONCURRENCY=1\nGROQ_API_KEY=\n")
    monkeypatch.setenv("AGENT_MAX_STEPS", "2")
    monkeypatch.setenv("VOTE_RUNS", "2")
    settings = Settings.load(agent_max_steps=3, vote_runs=None)
    assert (settings.agent_max_steps, settings.vote_runs, settings.concurrency) == (3, 2, 1)
    assert not settings.providers


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_dotenv_as_people_save_it(encoding):
    Path(".env").write_bytes('GEMINI_API_KEY = "abc" \r\nexport GROQ_MODEL=a, b # two\r\n'.encode(encoding))
    settings = Settings.load()
    assert settings.provider("google").api_key.get_secret_value() == "abc"
    assert settings.provider("groq").model == ("a", "b")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("AGENT_MAX_STEPS", "many"),
        ("LLM_PROVIDER", "nobody"),
        ("GROQ_BASE_URL", "groq.com"),
        ("GROQ_API_KEY", "private…"),
    ],
)
def test_a_bad_value_names_its_setting_and_is_not_repeated(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(UserError, match=name) as error:
        Settings.load()
    assert value not in str(error.value)


def test_no_secret_is_published():
    settings = Settings(
        providers={
            "groq": {"api_key": "first-secret", "base_url": "https://me:second-secret@gateway.test/v1"}
        },
        youtube_proxy="http://me:third-secret@proxy.test",
    )
    assert "-secret" not in json.dumps(settings.public())
    assert settings.redact({"a": ["first-secret third-secret"]}) == {"a": ["[secret] [secret]"]}


def test_a_misspelt_name_is_noticed():
    Path(".env").write_text("GROK_API_KEY=a\nGEMINI_API_KEY=b\nEDITOR=vi\n")
    assert Settings.misspelt() == {"GROK_API_KEY": "GROQ_API_KEY"}


def test_a_placeholder_key_is_an_ordinary_word():
    assert Settings(providers={"openai": {"api_key": "anything"}}).redact("anything else") == "anything else"


def test_loading_the_agent_puts_no_dotenv_into_the_environment():
    Path(".env").write_text("GROQ_MODEL=stray")
    script = "import os; from agent import GaiaAgent; print({'GROQ_MODEL', 'PYTHON_DOTENV_DISABLED'} & {*os.environ})"
    variables = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}
    assert subprocess.check_output([sys.executable, "-c", script], env=variables, text=True) == "set()\n"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("hf_token", "hf_0123456789"),
        ("groq_api_key", "gsk_0123456789"),
        ("gemini_api_key", "AIza0123456789"),
        ("azure_openai_endpoint", "https://mine.example"),
        ("azure_openai_deployment", "a, b"),
        ("stages_on", "plan,vote"),
    ],
)
def test_an_override_acts_as_its_variable_does(monkeypatch, name, value):
    overridden = Settings.load(**{name: value})
    monkeypatch.setenv(name.upper(), value)
    assert overridden.model_dump() == Settings.load().model_dump() != Settings().model_dump()


def test_an_override_outranks_the_environment_under_either_name(monkeypatch):
    monkeypatch.setenv("GOOGLE_API_KEY", "old")
    monkeypatch.setenv("HF_TOKEN", "old")
    settings = Settings.load(gemini_api_key="new", hf_token="new")
    assert [settings.provider(name).api_key.get_secret_value() for name in ("google", "hf")] == ["new", "new"]
    monkeypatch.setenv("HF_API_KEY", "only-for-models")
    assert Settings.load(hf_token="new").provider("hf").api_key.get_secret_value() == "only-for-models"


def test_an_override_that_is_no_setting_is_refused_without_its_value():
    with pytest.raises(UserError, match=r"^There is no setting grok_api_key\. Did you mean groq_api_key\?$"):
        Settings.load(grok_api_key="private")


def test_settings_know_what_was_chosen(monkeypatch):
    monkeypatch.setenv("VOTE_RUNS", "5")
    monkeypatch.setenv("CONCURRENCY", "2")
    monkeypatch.setenv("HF_TOKEN", "hf_0123456789")
    assert Settings.load().chosen() == {}
    settings = Settings.load({"think_mode": "auto"}, agent_max_steps=12).but(vote_runs=5)
    assert settings.chosen() == {"think_mode": "auto", "agent_max_steps": 12, "vote_runs": 5}
    assert Settings(pipeline_depth="minimal").chosen() == {"pipeline_depth": "minimal"}
