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
