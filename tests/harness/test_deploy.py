import base64
import io
import json
import subprocess
import sys
from pathlib import Path

import pytest

import cli
from harness.integrations.deploy import files_to_publish
from settings import Settings
from tests.command import ROOT
from tests.fakes.course import HF_TOKEN
from tests.fakes.model import KEY
from tests.fakes.server import Reply

DEPLOY = ["deploy", "--space", "me/agent", "--yes"]


class FakeHub:
    def __init__(self):
        self.created, self.files, self.secrets, self.paid = None, {}, {}, True
        self.variables = {}

    def __call__(self, request):
        if request.headers.get("Authorization") != f"Bearer {HF_TOKEN}":
            return Reply({"error": "Invalid credentials"}, 401)
        route = request.path.removeprefix("/api/").removeprefix("spaces/me/agent/").split("/")[0]
        if route == "repos":
            if not (self.paid or request.json.get("hardware")):
                return Reply({"error": "Payment required"}, 402)
            status, self.created = 409 if self.created else 200, self.created or request.json
            return Reply({"url": f"http://{request.headers['Host']}/spaces/me/agent"}, status)
        if route == "tree":
            return [{"type": "file", "path": name, "size": 1, "oid": "0"} for name in self.files]
        if route == "preupload":
            return {
                "files": [
                    {"path": f["path"], "uploadMode": "regular", "shouldIgnore": False}
                    for f in request.json["files"]
                ]
            }
        if route == "commit":
            for line in map(json.loads, request.body.splitlines()):
                if line["key"] == "file":
                    self.files[line["value"]["path"]] = base64.b64decode(line["value"]["content"])
                elif line["key"] == "deletedFile":
                    del self.files[line["value"]["path"]]
            return {
                "commitUrl": f"http://{request.headers['Host']}/spaces/me/agent/commit/1",
                "commitOid": "1",
            }
        if route == "settings":
            self.created |= request.json
            return {}
        if route in ("secrets", "variables"):
            getattr(self, route)[request.json["key"]] = request.json["value"]
        return (
            {} if route in ("secrets", "variables", "validate-yaml") else Reply({"error": "Not found"}, 404)
        )


@pytest.fixture
def hub(serve, monkeypatch):
    names = "app.py README.md requirements.txt tools/__init__.py tools/old.py tools/.env"
    for name in [
        *names.split(),
        ".runs/a/run.json",
        "examples/run/run.json",
        "examples/run/results.jsonl",
        "gaia/metadata.jsonl",
    ]:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text("text")
    Path(".env").write_text(f"HF_TOKEN={HF_TOKEN}\nGROQ_API_KEY={KEY}\n")
    monkeypatch.setenv("HF_ENDPOINT", serve(fake := FakeHub()).url)
    for name in ("SEARCH_BACKENDS", "DETECT_LOCAL_SERVERS"):
        monkeypatch.delenv(name)
    monkeypatch.setattr(sys, "stdin", io.StringIO())
    return fake


def test_it_creates_and_updates_and_uploads_only_code(hub):
    assert cli.main(DEPLOY) == 0
    assert set(hub.files) == {"app.py", "README.md", "requirements.txt", "tools/__init__.py", "tools/old.py"}
    assert hub.created["sdk"] == "gradio" and not hub.secrets
    Path("tools/old.py").rename("tools/new.py")
    assert cli.main(DEPLOY) == 0
    assert "tools/new.py" in hub.files and "tools/old.py" not in hub.files


def test_everything_that_the_app_reads_is_uploaded():
    root = ROOT
    inside = (path for package in root.glob("*/__init__.py") for path in package.parent.rglob("*"))
    needed = {p.relative_to(root).as_posix() for p in inside if p.is_file() and p.suffix != ".pyc"}
    examples = {"agentbeats/purple-manifest.json5"}
    assert needed - set(files_to_publish(root, Settings())) == examples


def test_a_tools_data_goes_along_and_what_git_ignores_does_not(hub, capsys):
    for command in ("init -q", "add app.py README.md requirements.txt tools"):
        subprocess.run(["git", *command.split()], check=True)
    for name in ("tools/units.json", "examples/questions.jsonl", "scratch.py", ".gitignore"):
        Path(name).write_text("scratch.py")
    assert cli.main(DEPLOY) == 0
    assert "tools/units.json" in hub.files and not {"examples/questions.jsonl", "scratch.py"} & set(hub.files)
    assert ".gitignore:\n  tools/units.json\n" in capsys.readouterr().err


def test_private_also_holds_for_a_space_that_exists(hub):
    assert cli.main(DEPLOY) == cli.main([*DEPLOY, "--private"]) == 0
    assert hub.created["visibility"] == "private"


def test_each_secret_is_asked_about(hub, monkeypatch, capsys):
    monkeypatch.setattr(sys, "stdin", io.StringIO("n\ny\n"))
    assert cli.main(DEPLOY) == 0
    assert hub.secrets == {"GROQ_API_KEY": KEY} and KEY not in "".join(capsys.readouterr())


def test_a_key_in_the_code_stops_it(hub, capsys):
    Path("tools/old.py").write_text(f"KEY = {KEY!r}")
    assert cli.main(DEPLOY) == 1
    assert "tools/old.py contains one of your keys" in capsys.readouterr().err and not hub.created


def test_a_free_account_is_pointed_to_zerogpu(hub, capsys):
    hub.paid = False
    assert cli.main(DEPLOY) == 1 and "--zerogpu" in capsys.readouterr().err
    assert cli.main([*DEPLOY, "--zerogpu"]) == 0 and hub.created["hardware"] == "zero-a10g"


def test_the_users_agent_and_mcp_servers_go_along_with_their_keys(hub, monkeypatch):
    server = {"command": "python", "args": ["servers/tides.py"], "env": {"TIDE_KEY": "${TIDE_KEY}"}}
    Path("mcp.json").write_text(json.dumps({"mcpServers": {"tides": server}}))
    for name in ("mine/agent.py", "mine/helpers.py", "servers/tides.py"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text("import os")
    lines = f"HF_TOKEN={HF_TOKEN} TIDE_KEY=Tide-0123456789 MCP_CONFIG=mcp.json MY_AGENT={Path.cwd()}/mine/agent.py"
    Path(".env").write_text("\n".join([*lines.split(), "EXTERNAL_AGENT=mine.agent:answer"]))
    monkeypatch.setattr(sys, "stdin", io.StringIO("n\ny\n"))
    assert cli.main(DEPLOY) == 0
    assert {"mcp.json", "mine/agent.py", "mine/helpers.py", "servers/tides.py"} <= set(hub.files)
    assert hub.variables == {
        "MY_AGENT": "mine/agent.py",
        "EXTERNAL_AGENT": "mine.agent:answer",
        "MCP_CONFIG": "mcp.json",
    }
    assert hub.secrets == {"TIDE_KEY": "Tide-0123456789"}


@pytest.mark.parametrize(
    ("variable", "name", "text", "said"),
    [
        ("EXTERNAL_AGENT=mine.py:run", "mine.py", "import langgraph.graph", "needs langgraph. Add that"),
        ("MY_AGENT=gone.py", "mine.py", "", "gone.py, which is not a file in this folder"),
        (
            "MCP_CONFIG=mcp.json",
            "mcp.json",
            '{"mcpServers": {"a": {"url": "http://a", "headers": {"Authorization": "Bearer Abc123456789"}}}}',
            "mcp.json contains one of your keys",
        ),
    ],
)
def test_an_agent_that_would_not_work_there_stops_it(hub, monkeypatch, capsys, variable, name, text, said):
    monkeypatch.setenv(*variable.split("="))
    Path(name).write_text(text)
    assert cli.main(DEPLOY) == 1 and said in capsys.readouterr().err and not hub.created
