"""`serve mcp`, with the SDK's own client."""

import json
import os
import threading
from pathlib import Path

import anyio
import pytest
from mcp import ClientSession, McpError, StdioServerParameters, stdio_client, types
from mcp.shared.memory import create_connected_server_and_client_session as connect

from cli import main
from harness import chats
from harness.integrations.mcp_server import PAGE_CHARS, McpServer
from tests.fakes.model import KEY, code, final

NOISY_AGENT = """
import os
from agent import GaiaAgent
print("Loading my agent")
agent = GaiaAgent(step_callbacks=[lambda step: os.write(1, b"A step\\n")])
"""


def test_the_printed_config_starts_a_server_that_answers_with_progress(model, tmp_path, monkeypatch, capsys):
    fake = model(
        code("print(read('mål.txt')); open('c.png', 'w').write('x')", "I read it."),
        final("12 kg"),
        'It says so [1].\n[1] mål.txt "weighs 12 kg"',
    )
    home, papers, elsewhere = (tmp_path / name for name in ("my home", "papers", "elsewhere"))
    for folder in (home, papers, elsewhere):
        folder.mkdir()
    (home / ".env").write_text("".join(f"{name}={value}\n" for name, value in fake.environment().items()))
    (home / "mine.py").write_text(NOISY_AGENT)
    (elsewhere / "cli.py").write_text("raise SystemExit('not ours')")
    (papers / "mål.txt").write_text("The crate weighs 12 kg.")
    monkeypatch.chdir(home)
    assert main(["serve", "mcp", "--print-config", "--allow", str(papers), "--my-agent", "mine.py"]) == 0
    entry = json.loads(capsys.readouterr().out)["mcpServers"]["gaia-agent"]
    entry["env"] = {**os.environ, **entry["env"]}
    progress = []
    garbage = []

    async def on_progress(count, total, message):
        progress.append(message)

    async def on_message(message):
        if isinstance(message, Exception):
            garbage.append(message)

    async def talk(log):
        async with (
            stdio_client(StdioServerParameters(**entry, cwd=elsewhere), log) as streams,
            ClientSession(*streams, message_handler=on_message) as client,
        ):
            await client.initialize()
            assert [tool.name for tool in (await client.list_tools()).tools] == ["ask", "read"]
            asked = {"question": "How heavy is it?", "files": [str(papers / "mål.txt")]}
            return await client.call_tool("ask", asked, progress_callback=on_progress)

    with (tmp_path / "log").open("w") as log:
        result = anyio.run(talk, log)
    text, picture = result.content
    assert text.text.startswith("12 kg\n\nIt says so") and picture.mimeType == "image/png"
    assert [(each["source"], each["problem"]) for each in result.structuredContent["sources"]] == [
        ("mål.txt", "")
    ]
    assert "I read it." in progress and not garbage
    assert "A step" in (tmp_path / "log").read_text(errors="replace")


def test_a_client_has_only_open_folders_read_and_no_keys(model, tmp_path):
    work, root = tmp_path / "work", tmp_path / "a root"
    files = {
        work / ".env": "X=1",
        work / ".git/config": "x",
        work / "id_rsa": "x",
        work / "copy.txt": f"OPENAI_API_KEY={KEY}",
        tmp_path / "outside.txt": "x",
        root / "long.txt": "A line of text.\n" * (PAGE_CHARS // 10),
    }
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    refused = {".env": "hidden", ".git/config": "hidden", "id_rsa": "keys", "copy.txt": "keys"}
    refused |= {
        "../outside.txt": "--allow",
        (tmp_path / "outside.txt").as_uri(): "--allow",
        "no": "not a file",
    }
    if os.name == "posix":
        (work / "link.txt").symlink_to(tmp_path / "outside.txt")
        refused["link.txt"] = "--allow"
    fake = model("never asked")

    async def roots(context):
        return types.ListRootsResult(roots=[types.Root(uri=root.as_uri())])

    async def talk():
        async with connect(McpServer(fake.settings(), work).server, list_roots_callback=roots) as client:
            for name, reason in refused.items():
                for tool, arguments in (
                    ("read", {"source": name}),
                    ("ask", {"question": "?", "files": [name]}),
                ):
                    result = await client.call_tool(tool, arguments)
                    assert result.isError and reason in result.content[0].text
            long = await client.call_tool("read", {"source": str(root / "long.txt")})
            assert "1 of 2. Next: read(" in long.content[0].text
        async with connect(McpServer(fake.settings(), Path(tmp_path.anchor)).server) as client:
            assert (await client.call_tool("read", {"source": str(root / "long.txt")})).isError

    anyio.run(talk)
    assert not fake.bodies


def test_cancelling_a_call_stops_the_agent_and_the_server_goes_on(model, tmp_path):
    asked = threading.Event()
    ended = threading.Event()
    settings = model(lambda body: (asked.set(), ended.wait(60), final("late"))[-1]).settings()

    async def talk():
        async with connect(McpServer(settings, tmp_path).server) as client:

            async def cancel():
                await anyio.to_thread.run_sync(asked.wait, 120)
                note = types.CancelledNotification(params=types.CancelledNotificationParams(requestId=1))
                await client.send_notification(types.ClientNotification(note))

            async with anyio.create_task_group() as group:
                group.start_soon(cancel)
                with pytest.raises(McpError, match="cancelled"):
                    await client.call_tool("ask", {"question": "What is it?"})
            assert "empty" in (await client.call_tool("ask", {"question": " "})).content[0].text

    anyio.run(talk)
    ended.set()
    (folder,) = chats.saved(settings).values()
    assert [row.stop_reason for row in folder.rows().values()] == ["stopped"]
