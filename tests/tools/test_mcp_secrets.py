import pytest

from settings import Settings
from tools.support.mcp_secrets import hide_written_secrets, written_secrets

SECRET = "Tide-0123456789"
RANDOM = "q7Zk2Lm9" + "Xc4Vb8Nw" + "R1tY6uH3"
PLACES = [
    {"url": "https://a.example/mcp?port=oban&api_key=KEY&days=2"},
    {"url": "https://a.example/mcp?tavilyApiKey=KEY"},
    {"url": "https://me:KEY@a.example/mcp"},
    {"args": ["--api-key", "KEY"]},
    {"args": ["--token=KEY"]},
    {"args": ["--header", "Authorization: Bearer KEY"]},
    {"args": ["--header=X-Api-Key:KEY"]},
    {"args": ["mcp-remote", "https://a.example/sse?token=KEY"]},
    {"args": ["run", "-e", "TIDE_KEY=KEY", "tides"]},
    {"args": ["--config", '{"apiKey": "KEY"}']},
    {"args": ["-c", "tides --password 'KEY' --port 80"]},
    {"env": {"DATABASE_URL": "postgres://me:KEY@db/tides"}},
    {"env": {"GITHUB_PAT": "KEY"}},
    {"headers": {"Authorization": "Bearer KEY"}},
]


def filled(place, text):
    if isinstance(place, dict):
        return {name: filled(value, text) for name, value in place.items()}
    if isinstance(place, list):
        return [filled(value, text) for value in place]
    return text.join(place.rsplit("KEY", 1))


@pytest.mark.parametrize("place", PLACES)
def test_a_written_secret_is_found_and_a_variable_is_none(place):
    assert written_secrets(filled(place, SECRET)) == {SECRET}
    assert written_secrets(filled(place, f"${{TIDE:-{SECRET}}}")) == {SECRET}
    for variable in ("${TIDE_KEY}", "${env:TIDE_KEY}", "${TIDE_KEY:-}"):
        assert written_secrets(filled(place, variable)) == set()


@pytest.mark.parametrize("url", ["https://a.example/s/KEY/mcp", "https://a.example?k=KEY", "https://KEY@a"])
def test_a_secret_without_a_name_is_found_in_a_url(url):
    assert written_secrets({"url": url.replace("KEY", RANDOM)}) == {RANDOM}


def test_ordinary_entries_hold_none():
    arguments = "-y @scope/server-2024.11.5 --max-tokens 100000 --sort-key created_at --api-key none"
    arguments += (
        " --ssh-key ~/.ssh/id --key ./tides.pem --no-auth --verbose --token $TIDE_KEY --bypass proxy1"
    )
    arguments += " git+ssh://git@a.example/b git+https://a.example/b@3f2a9c1d7e5b8a604c2d9e1f3a5b7c9d0e2f4a6b"
    entry = {
        "args": arguments.split(),
        "url": "http://127.0.0.1:8000/v1/TideTablesOfTheNorthSeaAndBaltic/mcp?transport=streamable-http",
        "env": {"TOKEN_FILE": "token.json", "USE_AUTH": "true", "PORT": 80},
    }
    assert written_secrets(entry) == set()


def test_they_are_hidden_from_then_on(monkeypatch):
    monkeypatch.setattr("redaction._registered", set())
    hide_written_secrets({"url": "https://a.example?key=Tide%2B0123456", "args": ["--token", SECRET]})
    assert Settings().redact(f"Tide+0123456 Tide%2B0123456 {SECRET}") == "[secret] [secret] [secret]"
