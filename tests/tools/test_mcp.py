import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
import smolagents

import cli
from agent import GaiaAgent
from agent.runtime.replay import Recording
from settings import Settings, UserError
from tests.command import ROOT, address_of
from tests.fakes.model import code, error, final, text_of
from tools.support.mcp_connection import McpServer

SERVER = str(ROOT / "tests/fakes/mcp_server.py")
SECRET = "Harbour-0123456789"


def config(**entry):
    Path("mcp.json").write_text(json.dumps({"mcpServers": {"harbour": entry}}))
    return Path("mcp.json")


@pytest.fixture
def http_server():
    with subprocess.Popen([sys.executable, SERVER, "streamable-http"]) as process:
        yield f"{address_of(process)}/mcp"
        process.kill()


def test_a_stdio_servers_tools_are_offered_called_and_traced(model, solve):
    Path(".env").write_text(f"HARBOUR_KEY={SECRET}")
    file = config(command="python", args=[SERVER], env={"HARBOUR_KEY": "${HARBOUR_KEY}"})
    fake = model(
        code("print(harbour_read('hello'), sea_chart().size)\nfail()"),
        code("fail(crash=True)"),
        code("final_answer(tide('Oban', day=3)['metres'])"),
    )
    assert solve(fake.settings(mcp_config=file)).answer == "5.5"
    assert "tide(port: str, day: int=1) -> object: The height of the tide." in text_of(fake.bodies[0])
    assert re.search(r"deepest\(boats: list\) -> float: .*keel_depth", text_of(fake.bodies[0]))
    assert "None (3, 2)" in fake.last_message(1) and "the harbour is closed" in fake.last_message(1)
    assert "The MCP server harbour failed" in fake.last_message(2)
    assert solve.of("tool")[0]["result"] == "hello [secret] None"
    assert SECRET not in json.dumps(solve.events)


def test_an_http_servers_calls_replay_without_it(model, http_server, monkeypatch, capsys):
    fake = model(code("height = tide('Oban')\nprint(height)"), code("final_answer(height['metres'])"))
    for name, value in (fake.environment() | {"MCP_CONFIG": str(config(url=http_server))}).items():
        monkeypatch.setenv(name, value)
    assert cli.main(["ask", "How high?"]) == 0 and capsys.readouterr().out == "4.5\n"
    Path("mcp.json").unlink()
    assert cli.main(["replay", str(next(Path(".runs/asked").iterdir()))]) == 0
    assert "1 of 1 answers are the same" in capsys.readouterr().out


def test_a_resumed_attempt_does_not_call_the_server_again(model, solve, monkeypatch):
    calls, call = [], McpServer.call
    monkeypatch.setattr(McpServer, "call", lambda *arguments: calls.append(arguments) or call(*arguments))
    fake = model(
        code("height = tide('Oban')"),
        error("openai", 402, "No credit"),
        code("final_answer(height['metres'])"),
    )
    settings = fake.settings(mcp_config=config(command="python", args=[SERVER]))
    assert solve(settings).stop_reason == "paused"
    assert solve(settings, recording=Recording(list(solve.events))).answer == "4.5"
    assert len(calls) == 1


def test_a_call_goes_through_the_method_that_telemetry_wraps(model, solve, monkeypatch):
    names, call = [], smolagents.Tool.__call__
    monkeypatch.setattr(
        smolagents.Tool, "__call__", lambda tool, *args: names.append(tool.name) or call(tool, *args)
    )
    fake = model(code("final_answer(tide('Oban')['metres'])"))
    assert solve(fake.settings(mcp_config=config(command="python", args=[SERVER]))).answer == "4.5"
    assert "tide" in names


def test_a_key_in_a_servers_arguments_is_hidden():
    file = config(
        command="python", args=["-c", "import sys; exit(str(sys.argv))", "--api-key", "Quay-9876543210"]
    )
    with pytest.raises(UserError, match=r"'--api-key', '\[secret\]'"):
        GaiaAgent(Settings(mcp_config=file)).all_tools()


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("{", "not valid JSON"),
        ('{"tools": {}}', "has no mcpServers"),
        ('{"mcpServers": {"a": {"args": []}}}', "the server a needs a command or a url"),
        ('{"mcpServers": {"a": {"command": "no-such-program"}}}', "The MCP server a did not start"),
        ('{"mcpServers": {"a": {"command": "python", "args": ["-c", "1/0"]}}}', "ZeroDivisionError"),
        ('{"mcpServers": {"a": {"command": "${NOT_SET}"}}}', "needs the variable NOT_SET"),
    ],
)
def test_a_bad_config_is_named_before_anything_is_spent(model, text, said):
    Path("mcp.json").write_text(text)
    fake = model(final(1))
    with pytest.raises(UserError, match=said):
        GaiaAgent(fake.settings(mcp_config="mcp.json"))("What is it?")
    assert not fake.bodies


def test_a_disabled_server_is_left_out():
    agent = GaiaAgent(Settings(mcp_config=config(command="no-such-program", disabled=True)))
    assert len(agent.all_tools()) == len(GaiaAgent(Settings()).all_tools())
