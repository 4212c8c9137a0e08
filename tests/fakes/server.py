"""A loopback HTTP server around one function: `handler(request)` returns a Reply, or just its body."""

import contextlib
import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from urllib.parse import parse_qsl, unquote, urlsplit


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: object
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


@dataclass
class Reply:
    """A str body is sent as HTML, bytes as they are, a generator in pieces, anything else as JSON."""

    body: object = b""
    status: int = 200
    headers: dict = field(default_factory=dict)


class Server:
    def __init__(self, handler):
        self.requests = requests = []

        class Handler(BaseHTTPRequestHandler):
            def respond(self):
                url = urlsplit(self.path)
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                request = Request(
                    self.command, unquote(url.path), dict(parse_qsl(url.query)), self.headers, body
                )
                requests.append(request)
                reply = handler(request)
                with contextlib.suppress(ConnectionError):
                    self.send(reply if isinstance(reply, Reply) else Reply(reply))

            def send(self, reply):
                body, headers = reply.body, {"Content-Type": "application/octet-stream"}
                if isinstance(body, str):
                    body, headers["Content-Type"] = body.encode(), "text/html; charset=utf-8"
                elif not isinstance(body, bytes) and not hasattr(body, "__next__"):
                    body, headers["Content-Type"] = json.dumps(body).encode(), "application/json"
                if isinstance(body, bytes):
                    headers["Content-Length"], body = len(body), [body]
                self.send_response(reply.status)
                for name, value in (headers | reply.headers).items():
                    self.send_header(name, str(value))
                self.end_headers()
                for piece in body if self.command != "HEAD" else ():
                    self.wfile.write(piece)

            do_GET = do_PUT = do_POST = do_HEAD = respond

            def log_message(self, *args):
                pass

        class Listener(ThreadingTCPServer):  # HTTPServer looks up its own name, which can be slow on macOS
            daemon_threads = True
            request_queue_size = 128

        self._server = Listener(("127.0.0.1", 0), Handler)
        self.host = f"127.0.0.1:{self._server.server_address[1]}"
        self.url = f"http://{self.host}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()
