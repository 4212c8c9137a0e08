"""Offers the agent and its reader to an MCP client, as the tools `ask` and `read`."""

import base64
import mimetypes
import queue
import threading
import time
from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import Any, TextIO, TypeVar

import anyio
from mcp import McpError, types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from pydantic import BaseModel, ConfigDict, Field

from agent.runtime import at_once
from agent.runtime.events import Event
from agent.runtime.tool_context import read_source
from common import MEGABYTE, in_thread, release
from harness import chats, status, turns
from harness.folders import new_folder
from harness.integrations import mcp_files
from harness.listener import Listener
from settings import Settings, UserError
from tools import ToolError
from tools.support import paging
from tools.web import is_url

T = TypeVar("T")
PAGE_CHARS = 40_000
_POLL_SECONDS = 0.05
_HEARTBEAT_SECONDS = 10  # a client's time limit starts again with each note of progress
_SECONDS_TO_STOP = 10
_SECONDS_FOR_ROOTS = 10
_MOST_PROGRESS_CHARS = 200
_MOST_PICTURES = 3
_PICTURE_TYPES = ("image/png", "image/jpeg")


class AskArguments(BaseModel):
    """Have a research agent answer a question. It searches the web, reads files and runs Python, which can
    take minutes. It returns a short answer, an explanation, and sources that were checked against what it
    read."""

    model_config = ConfigDict(extra="forbid")

    question: str = Field(description="The whole question. The agent sees nothing else of the conversation.")
    files: list[str] = Field([], description="The full paths of files to attach.")
    exact: bool = Field(False, description="Return only one exact string, with no unit or explanation.")


class ReadArguments(BaseModel):
    """Return the text of a file or URL as Markdown: a web page, PDF, spreadsheet, document, slides, archive,
    recording or YouTube video. A long one comes in parts."""

    model_config = ConfigDict(extra="forbid")

    source: str = Field(description="A URL, or a file's full path.")
    find: str = Field("", description="Return only the passages with these words.")
    page: int = Field(0, description="Return only this page of a PDF, slide, or page of matches.")
    part: int = Field(0, description="Return this part of a long text.")


TOOLS = [
    types.Tool(
        name=name,
        description=" ".join(str(arguments.__doc__).split()),
        inputSchema=arguments.model_json_schema(),
    )
    for name, arguments in (("ask", AskArguments), ("read", ReadArguments))
]


class _Progress(Listener):
    """Collects a line for each step of a question, from the thread that answers it."""

    def __init__(self) -> None:
        self.lines: queue.SimpleQueue[str] = queue.SimpleQueue()

    def event(self, event: Event) -> None:
        line = status.of_event(event)
        if event["type"] == "step":
            line = event["thought"] or event["code"]
        if line:
            self.lines.put(line[:_MOST_PROGRESS_CHARS])


class McpServer:
    """The server for one client.

    Args:
        started_in: The folder in which the client started it, and from which relative paths start.
        allowed: The folders that the user has opened to the client, besides that one and the client's roots.
    """

    def __init__(self, settings: Settings, started_in: Path, allowed: Sequence[Path] = ()) -> None:
        self._settings = settings
        self._started_in = started_in.resolve()
        self._allowed = [folder.resolve() for folder in allowed]
        self._own_files: set[str] = set()
        """The files that its answers came with. They are in the runs' folder, which is otherwise shut."""
        self._places = anyio.Semaphore(at_once.by_memory())
        self.server: Server[Any, Any] = Server("gaia-agent", release())
        self.server.list_tools()(self._list_tools)
        self.server.call_tool()(self._call_tool)

    async def serve(self, stdin: TextIO, stdout: TextIO) -> None:
        """Answer the client until it closes `stdin`."""
        async with stdio_server(anyio.wrap_file(stdin), anyio.wrap_file(stdout)) as (incoming, outgoing):
            await self.server.run(incoming, outgoing, self.server.create_initialization_options())

    async def _list_tools(self) -> list[types.Tool]:
        return TOOLS

    async def _call_tool(self, name: str, arguments: dict[str, Any]) -> types.CallToolResult:
        try:
            if name == "ask":
                return await self._ask(AskArguments(**arguments))
            if name == "read":
                return await self._read(ReadArguments(**arguments))
            raise UserError(f"There is no tool {name}. The tools are ask and read.")
        except (UserError, ToolError, OSError, ValueError) as error:
            return types.CallToolResult(content=[self._text(str(error))], isError=True)

    async def _ask(self, asked: AskArguments) -> types.CallToolResult:
        files = [await self._path(name) for name in asked.files]
        folder = new_folder(self._settings)
        progress = _Progress()
        stop = threading.Event()

        def work() -> dict[str, Any]:
            chats.ask(asked.question, files, folder, self._settings, progress, stop, report=not asked.exact)
            return turns.last_answer(folder)

        async with self._places:
            answer = await self._wait_for(in_thread(work), progress, stop)
        if not answer["answer"]:
            raise UserError(answer["error"])
        self._own_files |= set(answer["files"].values())

        paragraphs = [answer["answer"] if asked.exact else answer["report"]]
        if answer["doubts"] and not asked.exact:
            paragraphs.append(f"Doubts: {'; '.join(answer['doubts'])}.")
        if not asked.exact:
            paragraphs += [f"{name} is saved as {path}" for name, path in answer["files"].items()]
        text = self._text("\n\n".join(paragraphs))
        pictures = _pictures(answer["files"].values())
        return types.CallToolResult(content=[text, *pictures], structuredContent=answer)

    async def _read(self, asked: ReadArguments) -> types.CallToolResult:
        source = asked.source.strip()
        if source.lower().startswith("file:") or not is_url(source):
            source = str(await self._path(source))
        work = in_thread(lambda: _piece(read_source(source, self._settings), asked))
        text = await self._wait_for(work, _Progress())
        return types.CallToolResult(content=[self._text(text)])

    def _text(self, text: str) -> types.TextContent:
        return types.TextContent(type="text", text=self._settings.redact(text))

    async def _wait_for(self, work: Future[T], progress: _Progress, stop: threading.Event | None = None) -> T:
        """Return the work's result, and report its progress meanwhile. A cancelled call sets `stop`."""
        count = 0
        last_note = time.monotonic()
        try:
            while not (work.done() and progress.lines.empty()):
                if time.monotonic() - last_note > _HEARTBEAT_SECONDS:
                    progress.lines.put("Still working.")
                while not progress.lines.empty():
                    count += 1
                    await self._send_progress(count, progress.lines.get())
                    last_note = time.monotonic()
                await anyio.sleep(_POLL_SECONDS)
        finally:
            if stop:
                stop.set()
                with anyio.move_on_after(_SECONDS_TO_STOP, shield=True):  # for its sandbox to be cleared away
                    while not work.done():
                        await anyio.sleep(_POLL_SECONDS)
        return work.result()

    async def _send_progress(self, count: int, line: str) -> None:
        request = self.server.request_context
        if request.meta and request.meta.progressToken is not None:
            await request.session.send_progress_notification(request.meta.progressToken, count, message=line)

    async def _path(self, name: str) -> Path:
        """Return a file that the client names, or raise a UserError if it may not have it read."""
        if name in self._own_files:
            return Path(name)
        folders = [*self._allowed, *await self._roots()]
        if not mcp_files.is_too_wide(self._started_in):
            folders.append(self._started_in)
        return mcp_files.checked_path(name, self._started_in, folders, self._settings)

    async def _roots(self) -> list[Path]:
        """Return the folders that the user has opened in the client, if it tells of them."""
        session = self.server.request_context.session
        if not session.check_client_capability(types.ClientCapabilities(roots=types.RootsCapability())):
            return []
        try:
            with anyio.fail_after(_SECONDS_FOR_ROOTS):
                listed = await session.list_roots()
        except (McpError, TimeoutError):
            return []
        return [mcp_files.path_of(str(root.uri)).resolve() for root in listed.roots]


def _piece(text: str, asked: ReadArguments) -> str:
    """Return the piece of a text that is asked for. Its last line says how to get the next."""
    if asked.find:
        return paging.find(text, asked.find, asked.part or asked.page or 1, PAGE_CHARS, asked.source)
    if asked.page:
        return paging.page(text, asked.page, PAGE_CHARS, asked.source)
    if asked.part or len(text) > PAGE_CHARS:
        return paging.part(text, asked.part or 1, PAGE_CHARS, asked.source)
    return text


def _pictures(paths: Iterable[str]) -> list[types.ImageContent]:
    """Return the first few charts among an answer's files, since a client may be unable to open a path."""
    pictures = []
    for path in map(Path, paths):
        media_type, _ = mimetypes.guess_type(path.name)
        if media_type in _PICTURE_TYPES and path.stat().st_size < MEGABYTE:
            data = base64.b64encode(path.read_bytes()).decode()
            pictures.append(types.ImageContent(type="image", data=data, mimeType=str(media_type)))
    return pictures[:_MOST_PICTURES]
