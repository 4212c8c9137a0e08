"""Plain HTTP in front of Gradio: downloads for their owner alone, and Gradio's open file routes shut."""

import re
import tempfile
import time
from collections.abc import Iterator

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response, StreamingResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from harness import _archive
from harness._folder import RunFolder
from settings import UserError
from ui._access import Access, User
from ui._runs_tab import named_run

# Gradio serves these to anyone who has the address. The page needs none of them.
_SHUT = re.compile(r"/(?:gradio_api/)?(?:file[=/]|proxy=|stream/|deep_link)")


class PrivateRoutes:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        response = self._respond(Request(scope)) if scope["type"] == "http" else None
        await (response or self._app)(scope, receive, send)

    def _respond(self, request: Request) -> Response | None:
        path = request.scope["path"]
        try:
            if _SHUT.search(path):
                raise UserError("Files are not served at this address.")
            if path.rstrip("/").endswith("/upload"):
                self._user(request)
            if path == "/download":
                folder = named_run(self._user(request), request.query_params.get("run", ""))
                name = re.sub(r"[^A-Za-z0-9.-]", "_", folder.path.name)
                headers = {
                    "Content-Disposition": f'attachment; filename="{name}.zip"',
                    "Cache-Control": "no-store",
                }
                return StreamingResponse(_zipped(folder), media_type="application/zip", headers=headers)
        except UserError as error:
            return PlainTextResponse(str(error), 403)
        return None

    def _user(self, request: Request) -> User:
        login = request.scope.get("session", {}).get("oauth_info") or {}
        current = login.get("expires_at", float("inf")) > time.time()
        name = login.get("userinfo", {}).get("preferred_username") if current else None
        return self._access.user(name, login.get("access_token"))


def _zipped(folder: RunFolder) -> Iterator[bytes]:
    with tempfile.TemporaryFile() as file:
        _archive.pack(folder, file)
        file.seek(0)
        while chunk := file.read(2**20):
            yield chunk
