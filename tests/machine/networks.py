"""A campus's certificate authority and a SOCKS 5 proxy, both on loopback."""

import contextlib
import select
import socket
import socketserver
import ssl
import struct
import sys
import threading

import pytest
import trustme


class Campus:
    """Signs certificates for localhost and site.test. `pem` is the file that a system would have to trust."""

    def __init__(self, folder):
        self.authority = trustme.CA()
        self.pem = folder / "campus.pem"
        self.authority.cert_pem.write_to_path(self.pem)

    def add_to_the_system(self, monkeypatch):
        """Put the authority in the system's store. On Linux, that is wherever SSL_CERT_FILE says."""
        for name in ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE", "SSL_CERT_DIR"):
            monkeypatch.delenv(name, raising=False)
        if sys.platform != "linux":
            pytest.skip("a test must not change the certificates of Windows or macOS")
        monkeypatch.setenv("SSL_CERT_FILE", str(self.pem))

    def secure(self, server):
        """Make a fake speak TLS, and return its address."""
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.authority.issue_cert("localhost", "127.0.0.1", "site.test").configure_cert(tls)
        accept = server._server.get_request
        server._server.get_request = lambda: (tls.wrap_socket(accept()[0], server_side=True), ("", 0))
        return f"https://{server.host}"


class Socks(socketserver.ThreadingTCPServer):
    """Leads every name to 127.0.0.1, and refuses addresses. `visits` has each login, name and port."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _SocksHandler)
        self.host = f"127.0.0.1:{self.server_address[1]}"
        self.visits = []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()


class _SocksHandler(socketserver.StreamRequestHandler):
    def handle(self):
        with contextlib.suppress(OSError, IndexError):
            login = self.greet()
            is_a_name = self.rfile.read(4)[3] == 3
            if not is_a_name:
                return
            name = self.counted().decode()
            (port,) = struct.unpack("!H", self.rfile.read(2))
            self.server.visits.append((login, name, port))
            with socket.create_connection(("127.0.0.1", port)) as site:
                self.wfile.write(b"\5\0\0\1" + bytes(6))
                self.pass_on(site)

    def greet(self):
        self.rfile.read(1)
        if 2 not in self.counted():
            self.wfile.write(b"\5\0")
            return ""
        self.wfile.write(b"\5\2")
        self.rfile.read(1)
        login = self.counted() + b":" + self.counted()
        self.wfile.write(b"\1\0")
        return login.decode()

    def counted(self):
        return self.rfile.read(self.rfile.read(1)[0])

    def pass_on(self, site):
        other_end = {site: self.connection, self.connection: site}
        while True:
            for source in select.select(list(other_end), [], [])[0]:
                data = source.recv(2**16)
                if not data:
                    return
                other_end[source].sendall(data)
