"""On a Space, keeps what a browser tab holds with the account that the tab was opened under.

All tabs share one login cookie, so after a change of account an open tab would send the old account's
key and files under the new name. The browser's half of this guard is tab_guard.html.
"""

import json
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ui.users import login_of

_OTHER_ACCOUNT = "This tab was opened under another login. Reload it."


class TabGuard:
    """Middleware that refuses a request whose tab, Gradio session or files are another account's."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._session_owners: dict[str, str] = {}
        self._uploads: dict[str, set[str]] = {}  # each account's paths

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] == "http":
            request = Request(scope, receive)
            path = scope["path"].rstrip("/")
            account = login_of(request).name
            try:
                self._check_tab(request, account)
                if path == "/account":
                    app = JSONResponse(account, headers={"Cache-Control": "no-store"})
                elif path.endswith("/upload"):
                    send = self._record_uploads(account, send)
                elif request.method == "POST":
                    body = await request.body()
                    self._check_event(body, account)
                    receive = _replay(body, receive)
            except HTTPException as error:
                app = JSONResponse({"detail": error.detail}, error.status_code)
        await app(scope, receive, send)

    def _check_tab(self, request: Request, account: str) -> None:
        """Refuse a tab that names another account. The tab keeps that name, so it outlasts a restart."""
        path = request.scope["path"]
        if "/gradio_api/call/" in path:  # it gives any session's results to any caller
            raise HTTPException(403, "This Space is used through its page.")
        if request.method == "POST" and request.headers.get("X-Tab-Account", "") != account:
            raise HTTPException(409, _OTHER_ACCOUNT)
        self._claim_session(request.query_params.get("session_hash"), account)
        _, _, heartbeat_session = path.partition("/heartbeat/")
        self._claim_session(heartbeat_session, account)

    def _check_event(self, body: bytes, account: str) -> None:
        """Refuse an event that uses another account's session, or a file that this one did not upload."""

        def check_file(value: dict[str, Any]) -> dict[str, Any]:
            if "path" in value and str(value["path"]) not in self._uploads.get(account, ()):
                raise HTTPException(403, "That file is not among your uploads. Upload it again.")
            return value

        try:
            event = json.loads(body, object_hook=check_file)
            session = event.get("session_hash")
        except (ValueError, AttributeError, RecursionError):
            raise HTTPException(400, "The request is not a JSON object.") from None
        self._claim_session(session, account)

    def _claim_session(self, session: object, account: str) -> None:
        """Give a Gradio session, with its gr.State and results, to the first account that uses it."""
        if not session:
            return
        if account:  # a signed-out tab has nothing on the server, and must not fill this table
            self._session_owners.setdefault(str(session), account)
        if self._session_owners.get(str(session), account) != account:
            raise HTTPException(409, _OTHER_ACCOUNT)

    def _record_uploads(self, account: str, send: Send) -> Send:
        """Wrap `send` to note the paths in Gradio's reply to an upload as this account's."""
        succeeded = False

        async def recording(message: Message) -> None:
            nonlocal succeeded
            if message["type"] == "http.response.start":
                succeeded = message["status"] == 200
            elif succeeded:
                paths = json.loads(message["body"])
                self._uploads.setdefault(account, set()).update(paths)
            await send(message)

        return recording


def _replay(body: bytes, receive: Receive) -> Receive:
    """Wrap `receive` so that Gradio can read a body that has been read already."""
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replaying() -> Message:
        if unread:
            return unread.pop()
        return await receive()

    return replaying
