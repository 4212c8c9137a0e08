import base64
import bz2
import gzip
import io
import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import yaml

import cli
from harness.integrations.deploy_files import prepare
from harness.integrations.deploy_readme import describe
from harness.store import run_info
from harness.store.records import Task
from harness.store.run_folder import RunFolder
from harness.submission import code_link
from settings import Settings
from tests.command import ROOT
from tests.fakes.course import HF_TOKEN, doubler
from tests.fakes.model import KEY
from tests.fakes.space import FakeSpace
from tests.platforms import link_or_skip
from ui.users import Users

DEPLOY = ["deploy", "--space", "me/agent", "--yes"]
LINK = "https://huggingface.co/spaces/me/agent/tree/main"
RANDOM = "q7Zk2Lm9" + "Xc4Vb8Nw" + "R1tY6uH3" + "jP5sD0fGa2"  # in parts, or deploy would stop at this file
PDF = b"%PDF-1.4\r\n\0\xff"
needs_git = pytest.mark.skipif(not shutil.which("git"), reason="git is not on PATH")


def write(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


def git(*commands):
    for command in commands:
        subprocess.run(["git", *command.split()], check=True)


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
    monkeypatch.setenv("HF_ENDPOINT", serve(fake := FakeSpace()).url)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_XET", True)  # the fake speaks only LFS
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


def test_everything_that_the_app_reads_is_uploaded_and_nothing_in_it_looks_like_a_key():
    root = ROOT
    inside = (path for package in root.glob("*/__init__.py") for path in package.parent.rglob("*"))
    inside = [*inside, *root.glob("skills/**/*")]
    needed = {p.relative_to(root).as_posix() for p in inside if p.is_file() and p.suffix != ".pyc"}
    examples = {"agentbeats/purple-manifest.json5"}
    assert needed - set(prepare(root, Settings()).files) == examples


@needs_git
def test_a_tools_data_goes_along_and_what_git_ignores_does_not(hub, capsys):
    git("init -q", "add app.py README.md requirements.txt tools")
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
    hub.plan = "free"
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


def deploy_mcp_server(server, monkeypatch):
    write({"mcp.json": json.dumps({"mcpServers": {"a": server}})})
    monkeypatch.setenv("MCP_CONFIG", "mcp.json")
    return cli.main(DEPLOY)


@pytest.mark.parametrize(
    "server",
    [
        {"url": "https://a.example/mcp?api_key=Tide-0123"},
        {"command": "tides", "args": ["--api-key", "Tide-0123"]},
        {"command": "tides", "env": {"TIDE_KEY": "Tide-0123"}, "disabled": True},
    ],
)
def test_a_key_in_an_mcp_server_stops_it(hub, monkeypatch, capsys, server):
    assert deploy_mcp_server(server, monkeypatch) == 1 and not hub.created
    said = capsys.readouterr().err
    assert "mcp.json contains one of your keys" in said and "${ITS_NAME}" in said and "Tide-0123" not in said


def zipped(text):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", text)
    return file.getvalue()


def as_pdf(text):
    from reportlab.pdfgen.canvas import Canvas

    canvas = Canvas(io.BytesIO())
    canvas.drawString(10, 10, text)
    return canvas.getpdfdata()


def as_parquet(text):
    import pyarrow.parquet

    pyarrow.parquet.write_table(pyarrow.table({"a": [text * 9]}), file := io.BytesIO(), compression="gzip")
    return file.getvalue()


SPELLINGS = {
    "code.py": lambda key: f"client = Client({key!r})",
    "split.py": lambda key: f'parts = ("{key[:9]}"\n  "{key[9:15]}" + "{key[15:]}")',
    "book.ipynb": lambda key: json.dumps({"cells": [{"outputs": [{"text": [f"is\n{key}\n"]}]}]}),
    "utf16.txt": lambda key: f"é {key}".encode("utf-16"),
    "utf32.txt": lambda key: f"é {key}".encode("utf-32-be"),
    "cp1252.csv": lambda key: f"é,{key}".encode("cp1252"),
    "escaped.json": lambda key: "".join(f"\\u{ord(letter):04x}" for letter in key),
    "percent.txt": lambda key: "".join(f"%{ord(letter):02X}" for letter in key),
    "base64.txt": lambda key: base64.encodebytes(f"{'-' * 40}:{key}".encode()),
    "hex.txt": lambda key: key.encode().hex(),
    "runs.docx": lambda key: zipped(f"<w:t>{key[:9]}</w:t><w:t>{key[9:]}</w:t>"),
    "nested.gz": lambda key: gzip.compress(bz2.compress(key.encode())),
    "printed.pdf": as_pdf,
    "table.parquet": lambda key: as_parquet(f"{key} "),
}


@pytest.mark.parametrize("key", [KEY, f"gsk_{RANDOM}"], ids=["in .env", "unknown"])
def test_a_key_stops_it_however_it_is_written(hub, capsys, key):
    write({f"data/{name}": spell(key) for name, spell in SPELLINGS.items()})
    assert cli.main([*DEPLOY, "--include", "data"]) == 1 and not hub.created
    said = capsys.readouterr().err
    assert [name for name in SPELLINGS if f"data/{name} contains" not in said] == []
    assert key[-12:] not in said and ".env" in said


def test_keys_are_known_by_their_form_and_examples_are_not(hub, capsys):
    keys = [f"{start}{RANDOM}" for start in ("AIza", "AQ.", "hf_", "sk-proj-", "sk-or-v1-", "tvly-", "ghp_")]
    keys += [f'MISTRAL_API_KEY = "{RANDOM}"', f"-----BEGIN RSA PRIVATE KEY-----\n{RANDOM * 2}"]
    keys += [f"${{GROQ_API_KEY:-gsk_{RANDOM}}}", "connect('Pw-0123456789')"]
    harmless = ["hf_" + "x" * 34, "sk-proj-your-key-goes-here-0123456789", "${GROQ_API_KEY}", RANDOM]
    harmless += ["hf_hub_download_with_retries_v2_and_cache", "risk-free-rates-of-2024-by-country-and-month"]
    harmless += ["api_key = readTheKeyFromTheUsersOwnSettingsFile()", f"{RANDOM * 9}/AIza{RANDOM}"]
    write({f"docs/{number}.md": text for number, text in enumerate(keys + harmless)})
    write({".env": f"HF_TOKEN={HF_TOKEN}\nDATABASE_URL=postgres://me:Pw-0123456789@db/tides"})
    assert cli.main(DEPLOY) == 1
    said = capsys.readouterr().err
    assert [text for number, text in enumerate(keys + harmless) if f"docs/{number}.md" in said] == keys


def test_a_windows_clone_builds(hub):
    write(
        {
            "packages.txt": "\ufeffchromium\r\nstockfish\r\n",
            "requirements.txt": "rich==1.0\r\n".encode("utf-16"),
            "README.md": "---\r\nemoji: 🧭\r\n---\r\n",
            "data/start": "#!/bin/sh\r\nls\r\n",
            "data/table.csv": "a\r\n",
        }
    )
    assert cli.main([*DEPLOY, "--include", "data"]) == 0
    assert hub.files["packages.txt"] == b"chromium\nstockfish\n"
    assert hub.files["requirements.txt"] == b"rich==1.0\n"
    assert hub.files["README.md"].decode() == "---\nemoji: 🧭\n---\n"
    assert hub.files["data/start"] == b"#!/bin/sh\nls\n" and hub.files["data/table.csv"] == b"a\r\n"


@needs_git
def test_git_for_windows_checks_out_unix_line_ends():
    write({".gitattributes": (ROOT / ".gitattributes").read_bytes(), "packages.txt": "chromium\n"})
    git("init -q", "add .", "-c core.autocrlf=true checkout-index --all --prefix=clone/")
    assert Path("clone/packages.txt").read_bytes() == b"chromium\n"


AGENT = """
from pathlib import Path
from parts.reading import load
HERE = Path(__file__).parent
NOTES = [path.read_text() for path in HERE.glob("docs/*.txt")]
MANUAL = HERE / "manual [2].pdf"
PRICES = Path("shared") / "prices.csv"
def tide(port, reply):
    return open(f"{HERE}/tides/{port}.json"), reply["diary"], reply.get("diary"), f"{port}s"
"""


def test_what_the_agent_reads_goes_along_and_the_rest_is_named(hub, monkeypatch, capsys):
    read = ["mine/docs/a.txt", "mine/tides/oban.json", "shared/prices.csv", "corpus/a/b.md", "units.xml"]
    unread = ["mine/docs/draft.doc", "mine/tax.xls", "shared/wages.csv", "diary/may.txt", "cv.pdf"]
    write(dict.fromkeys(read + unread, "text") | {"mine/manual [2].pdf": PDF})
    write({"mine/agent.py": AGENT, "mine/parts/reading.py": "def load(): return index('corpus')"})
    write({"tools/units.py": "@tool\ndef units(): return open('units.xml')"})
    monkeypatch.setenv("MY_AGENT", "mine/agent.py")
    assert cli.main(DEPLOY) == 0
    assert {*read, "mine/parts/reading.py"} <= set(hub.files) and not set(unread) & set(hub.files)
    assert hub.files["mine/manual [2].pdf"] == PDF and PDF in hub.large.values()
    left_out, _, uploaded = capsys.readouterr().err.partition("Data to be uploaded")
    assert "cv.pdf, diary/, gaia/, mine/docs/draft.doc, mine/tax.xls, shared/wages.csv" in left_out
    assert all(name in uploaded for name in read)
    assert cli.main([*DEPLOY, "--include", "cv.pdf"]) == 0 and "cv.pdf" in hub.files


@pytest.mark.parametrize("repository", [pytest.param(True, marks=needs_git), False], ids=["clone", "ZIP"])
def test_nothing_private_goes_along_though_the_agent_reads_it(hub, monkeypatch, capsys, repository):
    private = "data/cookies.txt data/.history data/wages.csv data/big.bin data/prod.env own/a.txt own/b.txt"
    private = [*private.split(), "data/2023/test/metadata.jsonl", "data/run/run.json"]
    write(dict.fromkeys([*private, "data/ports.csv"], "text"))
    write({".gitignore": "# mine\r\n*.csv\r\n!ports.csv\r\n/own/\r\n", "data/big.bin": bytes(2**20 + 1)})
    write({"mine.py": f"read('data', 'own/a.txt', {str(ROOT / 'LICENSE')!r})"})
    monkeypatch.setattr("harness.integrations.deploy_clone.LARGEST_FILE_MB", 1)
    monkeypatch.setenv("MY_AGENT", "mine.py")
    if repository:
        git("init -q")
    assert cli.main(DEPLOY) == 0
    assert "data/ports.csv" in hub.files and not set(private) & set(hub.files)
    missed = capsys.readouterr().err.partition("the Space will not have them:")[2]
    for name in (
        "data/cookies.txt (",
        "data/wages.csv (in .gitignore",
        "big.bin (over",
        "own/ (",
        "LICENSE (",
    ):
        assert name in missed

    assert (
        cli.main([*DEPLOY, "--include", "data", "--include", "own/a.txt", "--include", "data/.history"]) == 0
    )
    assert set(private) & set(hub.files) == {"own/a.txt", "data/.history"}
    for name in (".env", ".runs/a", "data/2023/test", "missing", ".", ".."):
        assert cli.main([*DEPLOY, "--include", name]) == 1
        assert "include" in capsys.readouterr().err


def test_a_link_is_not_followed(hub, capsys):
    link_or_skip(Path("tools/licence.txt"), ROOT / "LICENSE")
    assert cli.main(DEPLOY) == 0 and "tools/licence.txt" not in hub.files
    assert "Left out (links): tools/licence.txt" in capsys.readouterr().err


def test_an_mcp_servers_files_go_along_and_its_variables_raise_no_alarm(hub, monkeypatch):
    write({"servers/tides.js": "text", "tides.db": "text"})
    arguments = ["servers/tides.js", "--db=tides.db", ".", "--api-key", "${TIDE_KEY}"]
    assert deploy_mcp_server({"command": "node", "args": arguments}, monkeypatch) == 0
    assert {"servers/tides.js", "tides.db"} <= set(hub.files) and "gaia/metadata.jsonl" not in hub.files


def test_a_file_that_the_hub_skips_is_named(hub, capsys):
    hub.ignored = {"tools/old.py"}
    assert cli.main(DEPLOY) == 0 and "kept these out:\n  tools/old.py" in capsys.readouterr().err


@pytest.mark.parametrize(("flags", "typed"), [(["--zerogpu"], ""), ([], "y\n"), (["--static"], "")])
def test_a_new_account_gets_a_static_space_with_the_code(hub, monkeypatch, capsys, flags, typed):
    hub.plan = "new"
    write({"README.md": (ROOT / "README.md").read_bytes()})
    monkeypatch.setattr(sys, "stdin", io.StringIO(typed + "y\n" * 5))
    assert cli.main([*DEPLOY, *flags]) == 0
    assert (hub.created["sdk"], hub.created["visibility"]) == ("static", "public")
    assert "hardware" not in hub.created and not hub.secrets and not hub.variables
    fields = yaml.safe_load(hub.files["README.md"].split(b"---\n")[1])
    assert fields["sdk"] == "static" and not {"hf_oauth", "sdk_version"} & set(fields)
    assert LINK.encode() in hub.files[fields["app_file"]] and "tools/old.py" in hub.files
    said = capsys.readouterr().err
    assert LINK in said and ("pass --zerogpu" in said) == (not flags)

    assert cli.main([*DEPLOY, "--zerogpu"]) == 0
    assert b"sdk: static" in hub.files["README.md"] and not hub.secrets


def test_a_static_space_is_not_made_unasked_or_over_a_running_one(hub, monkeypatch, capsys):
    hub.plan = "new"
    monkeypatch.setattr(sys, "stdin", io.StringIO("y\nn\n"))
    assert cli.main(["deploy", "--space", "me/agent", "--zerogpu"]) == 1 and not hub.created
    assert "--static" in capsys.readouterr().err
    hub.created = {"sdk": "gradio"}
    assert cli.main([*DEPLOY, "--static"]) == 1 and not hub.files


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_submit_and_the_page_then_send_its_link(hub, encoding):
    write({".env": f"HF_TOKEN={HF_TOKEN}".encode(encoding)})
    before = Users(Settings.load())
    before.save_state(before.find())
    assert cli.main([*DEPLOY, "--static"]) == 0
    settings = Settings.load()
    assert settings.hf_token.get_secret_value() == HF_TOKEN
    assert code_link(settings) == Users(settings).find().code_link == LINK


def test_another_space_id_is_left_as_it_is(hub, capsys):
    write({".env": f"HF_TOKEN={HF_TOKEN}\nSPACE_ID=me/first"})
    assert cli.main(DEPLOY) == 0 and Settings.load().space_id == "me/first"
    assert "set SPACE_ID=me/agent in .env" in capsys.readouterr().err


def test_the_readme_can_say_what_the_agent_changes_and_scored(hub, monkeypatch):
    agent = """
from agent import GaiaAgent
def tide(port: str) -> str:
    'Give a tide.'
agent = GaiaAgent(tools=[tide], instructions="Keep it private.", max_steps=20)
"""
    write({"mine.py": agent, "README.md": "---\nsdk: gradio\n---\n\n# Title\n"})
    monkeypatch.setenv("MY_AGENT", "mine.py")
    for name, user, score in [("course", "Me", 55), ("course-2", "other", 95), ("course-3", "me", 40)]:
        run = RunFolder(Settings.load().runs_dir / name)
        run.path.mkdir(parents=True)
        run_info.begin(run, "course", Settings(), [Task(task_id="t", question="Which port?")])
        sent = {"source": "course", "username": user, "agent_code": "x", "answers": {"t": "Ayr"}}
        run.add_submission(sent | {"score": score, "correct_count": score // 5})

    assert cli.main([*DEPLOY, "--describe"]) == 0
    readme = hub.files["README.md"].decode()
    assert readme.startswith("---\nsdk: gradio\n---\n") and readme.endswith("\n\n# Title\n")
    assert all(said in readme for said in ("`tide`", "`AGENT_MAX_STEPS=20`", "**55%** (11 right)"))
    assert not any(unsaid in readme for unsaid in ("private", "Ayr", "Which port"))

    write({"README.md": readme})  # as in a clone of that Space
    assert cli.main(DEPLOY) == 0
    assert hub.files["README.md"] == b"---\nsdk: gradio\n---\n\n# Title\n"


def test_the_readme_says_if_the_score_came_from_other_settings(course, model, monkeypatch):
    course(1)
    for name, value in model(doubler, approves_form=True).environment().items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("SPACE_ID", "me/agent")
    assert cli.main(["run"]) == 0
    assert cli.main(["submit", ".runs/course", "--username", "me", "--yes"]) == 0
    assert "other values" not in describe(Path.cwd(), Settings.load())
    monkeypatch.setenv("STAGES_ON", "critic")
    assert describe(Path.cwd(), Settings.load()).endswith("That run had other values for `STAGES_ON`.")
