"""Handles the HTTP routes that move files: downloads, uploads and Gradio's own file addresses."""

import logging
import os
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import (
    FileResponse,
    HTMLResponse,
    PlainTextResponse,
    RedirectResponse,
    Response,
    StreamingResponse,
)
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from common import MEGABYTE
from harness.reports import sweep_export
from harness.reports.sweep_summary import read_sweep_summary
from harness.store import archive
from harness.store.run_folder import RunFolder
from harness.store.sweep_folder import SweepFolder
from settings import UserError
from ui import chat_download
from ui.disk_quota import DiskQuota
from ui.templating import render
from ui.users import User, Users

# Gradio serves these to anyone who has the address. The page needs none of them.
_BLOCKED_ROUTES = re.compile(r"/(?:gradio_api/)?(?:file[=/]|proxy=|stream/|deep_link)")
# The places in a user's folder from which a file is served: a question's attachments, and what its code made.
_SERVED_PLACES = re.compile(r"^\.drafts/|/tasks/[^/]+/(?:files|outputs|made)/")


class PrivateRoutes:
    """Middleware that serves a run only to its owner, limits uploads and blocks Gradio's file routes."""

    def __init__(self, app: ASGIApp, users: Users, quota: DiskQuota) -> None:
        self._app = app
        self._users = users
        self._quota = quota

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] == "http":
            request = Request(scope)
            path = scope["path"]
            try:
                if _BLOCKED_ROUTES.search(path):
                    raise UserError("Files are not served at this address.")
                if path.rstrip("/").endswith("/upload"):
                    receive = self._limit_upload(request, receive)
                elif path == "/download":
                    app = await run_in_threadpool(self._download, request)
                elif path == "/login/callback" and request.query_params.get("error") == "access_denied":
                    app = RedirectResponse("/")  # the user cancelled
                elif path.startswith("/login/"):
                    app = self._sign_in
            except UserError as error:
                app = PlainTextResponse(str(error), 403)
        await app(scope, receive, send)

    async def _sign_in(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Let Gradio take a step of the sign-in. If the provider fails, it would only say that it had."""
        try:
            await self._app(scope, receive, send)
        except Exception as error:
            logging.getLogger(__name__).warning("A sign-in failed with %s.", type(error).__name__)
            await HTMLResponse(render("sign_in_failed"), 503)(scope, receive, send)

    def _download(self, request: Request) -> Response:
        """Answer `/download?file=PATH&name=NAME`, `?run=NAME`, `?chat=NAME&as=html` or `?sweep=NAME`."""
        user = self._users.of_request(request)
        query = request.query_params
        if "file" in query:
            return _file_response(user, query["file"], query.get("name", "file"))
        if "chat" in query:
            return _chat_response(user, query["chat"], query.get("as", "html"))
        if "sweep" in query:
            return _sweep_response(user.find_sweep(query["sweep"]), query.get("as", "csv"))
        folder = user.find_run(query.get("run", ""))
        return _zip_response(folder)

    def _limit_upload(self, request: Request, receive: Receive) -> Receive:
        """Refuse an upload that announces too many bytes, and wrap `receive` to count those it sends."""
        user = self._users.of_request(request)
        announced_size = request.headers.get("content-length", "")
        if not announced_size.isdecimal():
            announced_size = "0"
        self._quota.check_upload(user, int(announced_size))

        async def receive_and_count() -> Message:
            message = await receive()
            size = len(message.get("body", b""))
            try:
                self._quota.check_upload(user, size)
            except UserError as error:
                raise HTTPException(413, str(error)) from None
            self._quota.count_upload(user, size)
            return message

        return receive_and_count


def _file_response(user: User, relative_path: str, name: str) -> Response:
    """Return a response that sends one of the user's attachments, or a file that the agent made."""
    path = _served_file(user.settings.runs_dir.resolve(), relative_path)
    if not path:
        raise UserError("That file is no longer here.")
    # Always as a download, so that no HTML or SVG runs as a part of this site. An <img> still shows it.
    headers = {"Cache-Control": "private, no-cache", "Content-Security-Policy": "sandbox"}
    return FileResponse(path, headers=headers, media_type="application/octet-stream", filename=name)


def _served_file(runs_dir: Path, relative_path: str) -> Path | None:
    """Return the file at a path that a browser sent, or None if it is not one that may be served."""
    path = Path(os.path.normpath(runs_dir / relative_path.replace("\0", "")))
    if not path.is_relative_to(runs_dir):  # Windows would log in to the host in //host/share to resolve it
        return None
    path = path.resolve()
    if not path.is_relative_to(runs_dir) or not path.is_file():
        return None
    if not _SERVED_PLACES.search(path.relative_to(runs_dir).as_posix()):
        return None
    return path


def _chat_response(user: User, name: str, ending: str) -> Response:
    """Return a response that sends a conversation as one file."""
    content = chat_download.conversation_file(user, name, ending).encode(errors="replace")
    headers = _download_headers(f"conversation-{name}.{ending}") | {"Content-Security-Policy": "sandbox"}
    return Response(content, media_type=chat_download.MEDIA_TYPES[ending], headers=headers)


def _sweep_response(sweep: SweepFolder, kind: str) -> Response:
    """Return a response that sends a sweep's table."""
    table_format = sweep_export.FORMATS.get(kind)
    if not table_format:
        raise UserError("A sweep's table comes as csv or as markdown.")
    headers = _download_headers(sweep.path.name + Path(table_format.file_name).suffix)
    content = table_format.write(read_sweep_summary(sweep))
    return Response(content, media_type="application/octet-stream", headers=headers)


def _download_headers(file_name: str) -> dict[str, str]:
    plain_name = re.sub(r"[^A-Za-z0-9.-]", "_", file_name)
    return {"Content-Disposition": f'attachment; filename="{plain_name}"', "Cache-Control": "no-store"}


def _zip_response(folder: RunFolder) -> Response:
    """Return a response that sends the run as a ZIP file."""
    headers = _download_headers(f"{folder.path.name}.zip")
    return StreamingResponse(_zip_chunks(folder), media_type="application/zip", headers=headers)


def _zip_chunks(folder: RunFolder) -> Iterator[bytes]:
    with tempfile.TemporaryFile() as file:
        archive.pack(folder, file)
        file.seek(0)
        while chunk := file.read(MEGABYTE):
            yield chunk
