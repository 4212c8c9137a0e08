"""The part of our HTTP client through which every request and every redirect has to pass."""

import socket
from http import HTTPStatus
from typing import Any

import requests
from requests.adapters import HTTPAdapter
from urllib3.exceptions import NewConnectionError

from tools import ToolContext
from tools.web import answer_keys, wikimedia
from tools.web.deadline import Deadline
from tools.web.guard import Guard
from tools.web.headers import retry_after, user_agent
from tools.web.site_state import count_request

_READ_TIMEOUT_SECONDS = 60


class GuardedAdapter(HTTPAdapter):
    """Applies the address guard, the deadline, the answer-key check and Wikimedia's rules to each request."""

    def __init__(self, context: ToolContext, guard: Guard, deadline: Deadline) -> None:
        super().__init__()
        self._context = context
        self._guard = guard
        self._deadline = deadline

    def send(self, request: requests.PreparedRequest, *_: Any, **options: Any) -> requests.Response:
        url = str(request.url)
        self._deadline.check()
        answer_keys.refuse(self._context, url)

        proxy = self._guard.proxy_for(url)
        options["proxies"] = {"all": proxy} if proxy else {}
        options["timeout"] = options.get("timeout") or _READ_TIMEOUT_SECONDS
        count_request(self._context, str(request.method), url)
        if wikimedia.owns(url):
            response = self._send_to_wikimedia(request, options)
        else:
            response = super().send(request, **options)
        if response.is_redirect:
            response.close()  # requests would read its body into memory, however large
        return response

    def _send_to_wikimedia(
        self, request: requests.PreparedRequest, options: dict[str, Any]
    ) -> requests.Response:
        """Send a request in its turn, under our User-Agent. If it is told to wait, all others wait too."""
        settings = self._context.settings
        contact = wikimedia.contact(settings)
        request = request.copy()  # a redirect, perhaps to another site, takes its headers from the original
        request.headers["User-Agent"] = user_agent(settings, contact)

        allowance = wikimedia.allowances.of(str(request.url), has_contact=bool(contact))
        allowance.wait_for_turn(self._deadline)
        response = super().send(request, **options)
        if response.status_code == HTTPStatus.TOO_MANY_REQUESTS:
            allowance.pause(retry_after(response) or wikimedia.DEFAULT_PAUSE_SECONDS)
        elif response.status_code == HTTPStatus.SERVICE_UNAVAILABLE:
            allowance.pause(retry_after(response))
        return response

    def get_connection_with_tls_context(
        self, request: requests.PreparedRequest, verify: Any, proxies: Any = None, cert: Any = None
    ) -> Any:
        """Return a pool whose sockets are opened by the guard and closed at the deadline."""
        pool: Any = super().get_connection_with_tls_context(request, verify, proxies, cert)
        guard = self._guard
        deadline = self._deadline

        class GuardedConnection(type(pool).ConnectionCls):  # type: ignore[misc]
            def _new_conn(self) -> socket.socket:
                if proxies:  # `send` has checked the site, and the proxy is the user's own choice
                    connection = self._connect_to_proxy()
                else:
                    connection = guard.connect(self.host.strip("[]"), self.port)
                deadline.watch(connection)
                return connection

            def _connect_to_proxy(self) -> socket.socket:
                try:
                    connection: socket.socket = super()._new_conn()
                except NewConnectionError as error:  # with SOCKS, requests would blame the site
                    raise requests.exceptions.ProxyError from error
                return connection

        pool.ConnectionCls = GuardedConnection
        return pool
