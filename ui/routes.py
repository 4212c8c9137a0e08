"""Handle the HTTP routes that move files: downloads, uploads and Gradio's own file addresses."""

import os
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, RedirectResponse, Response, StreamingResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from harness.store import archive
from harness.store.run_folder import RunFolder
from settings import UserError
from ui.access import Access, User, login_of
from ui.quota import DiskQuota

# Gradio serves these to anyone who has the address. The page needs none of them.
_BLOCKED = re.compile(r"/(?:gradio_api/)?(?:file[=/]|proxy=|stream/|deep_link)")
_SERVED = re.compile(r"^\.drafts/|/tasks/[^/]+/(?:files|outputs|made)/")


class PrivateRoutes:
    """Middleware that serves a run only to its owner, limits uploads and blocks Gradio's file routes."""

    def __init__(self, app: ASGIApp, access: Access, quota: DiskQuota) -> None:
        self._app, self._access, self._quota = app, access, quota

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        try:
            if scope["type"] == "http":
                request, path = Request(scope), scope["path"]
                if _BLOCKED.search(path):
                    raise UserError("Files are not served at this address.")
                if path.rstrip("/").endswith("/upload"):
                    receive = self._limit_upload(request, receive)
                elif path == "/download":
                    user, query = self._access.user(*login_of(request)), request.query_params
                    if "file" in query:
                        app = _file(user, query["file"], query.get("name", "file"))
                    else:
                        app = _download(user.find_run(query.get("run", "")))
                elif path == "/login/callback" and "error" in request.query_params:
                    app = RedirectResponse("/")  # the user cancelled, which Gradio would answer with a 500
        except UserError as error:
            app = PlainTextResponse(str(error), 403)
        await app(scope, receive, send)

    def _limit_upload(self, request: Request, receive: Receive) -> Receive:
        """Refuse an upload that announces too many bytes, and wrap `receive` to count those it sends."""
        user, announced = self._access.user(*login_of(request)), request.headers.get("content-length", "")
        self._quota.check_upload(user, int(announced) if announced.isdecimal() else 0)

        async def counting() -> Message:
            message = await receive()
            size = len(message.get("body", b""))
            try:
                self._quota.check_upload(user, size)
            except UserError as error:
                raise HTTPException(413, str(error)) from None
            self._quota.count_upload(user, size)
            return message

        return counting


def _file(user: User, relative: str, name: str) -> Response:
    """Return a response that sends one of the user's attachments, or a file that the agent made."""
    home = user.settings.runs_dir.resolve()
    path = Path(os.path.normpath(home / relative.replace("\0", "")))
    if path.is_relative_to(home):  # Windows would log in to the host in //host/share in order to resolve it
        path = path.resolve()
    if not (
        path.is_relative_to(home) and path.is_file() and _SERVED.search(path.relative_to(home).as_posix())
    ):
        raise UserError("That file is no longer here.")
    # Always as a download, so that no HTML or SVG runs as a part of this site. An <img> still shows it.
    headers = {"Cache-Control": "private, no-cache", "Content-Security-Policy": "sandbox"}
    return FileResponse(path, headers=headers, media_type="application/octet-stream", filename=name)


def _download(folder: RunFolder) -> Response:
    """Return a response that sends the run as a ZIP file."""
    name = re.sub(r"[^A-Za-z0-9.-]", "_", folder.path.name)
    headers = {"Content-Disposition": f'attachment; filename="{name}.zip"', "Cache-Control": "no-store"}
    return StreamingResponse(_zipped(folder), media_type="application/zip", headers=headers)


def _zipped(folder: RunFolder) -> Iterator[bytes]:
    with tempfile.TemporaryFile() as file:
        archive.pack(folder, file)
        file.seek(0)
        while chunk := file.read(2**20):
            yield chunk
