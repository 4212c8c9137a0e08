import base64
import datetime
import socket
import ssl
import threading
from contextlib import closing

import pytest
import trustme
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.fakes.server import Reply
from tools import ToolError
from tools.web import deadline
from tools.web.deadline import Deadline, HostPacer
from tools.web.guard import Guard
from tools.web.local_proxy import LocalProxy
from tools.web.pages import download_file


@pytest.fixture
def serve_tls(serve, tmp_path, monkeypatch):
    """A fake at https://localhost, whose certificate is trusted through REQUESTS_CA_BUNDLE."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name, day = x509.Name.from_rfc4514_string("CN=localhost"), datetime.timedelta(1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), False)
        .sign(key, hashes.SHA256())
    )
    pem, path = serialization.Encoding.PEM, tmp_path / "localhost.pem"
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(certificate.public_bytes(pem) + private)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(path)
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(path))

    def start(handler):
        site = serve(handler)
        accept = site._server.get_request
        site._server.get_request = lambda: (tls.wrap_socket(accept()[0], server_side=True), ("", 0))
        site.host = site.host.replace("127.0.0.1", "localhost")
        site.url = f"https://{site.host}"
        return site

    return start


def test_a_site_that_refuses_python_user_agents_is_read(serve, visitor):
    site = serve(lambda r: Reply(b"ok", 403 if "python" in r.headers["User-Agent"].lower() else 200))
    assert download_file(visitor(site, web_contact="me@example.org\n"), site.url).path.read_bytes() == b"ok"
    agent = site.requests[0].headers["User-Agent"]
    assert agent.startswith("gaia-agent/") and agent.endswith("; me@example.org)")


def test_no_credential_of_the_owner_is_sent(serve, visitor, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("default login owner password dummy-password")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    site = serve(lambda r: b"ok" if r.path == "/2" else Reply(status=302, headers={"Location": "/2"}))
    download_file(visitor(site, hf_token="hf_dummy_token"), site.url)
    assert [request.headers["Authorization"] for request in site.requests] == [None, None]


def test_cookies_last_through_redirects(serve, visitor):
    gate = Reply(status=302, headers={"Location": "/", "Set-Cookie": "seen=1"})
    site = serve(lambda request: b"ok" if request.headers["Cookie"] else gate)
    assert download_file(visitor(site), site.url).path.read_bytes() == b"ok"


def test_https_is_verified_and_guarded(serve_tls, visitor, context, monkeypatch, tmp_path):
    site = serve_tls(lambda request: b"secure")
    with pytest.raises(ToolError, match="private or local"):
        download_file(context, site.url)
    assert download_file(visitor(site), site.url).path.read_bytes() == b"secure"
    other = tmp_path / "other.pem"
    trustme.CA().cert_pem.write_to_path(other)
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(other))
    with pytest.raises(ToolError, match="certificate"):
        download_file(visitor(site), site.url)
    assert len(site.requests) == 1


def test_the_users_proxy_is_used_although_it_is_local(serve, context, monkeypatch):
    proxy = serve(lambda request: request.headers["Host"].encode())
    monkeypatch.setenv("HTTP_PROXY", f"http://me:dummy-password@{proxy.host}")
    assert download_file(context, "http://outside.test/a").path.read_bytes() == b"outside.test"
    login = proxy.requests[0].headers["Proxy-Authorization"].removeprefix("Basic ")
    assert base64.b64decode(login) == b"me:dummy-password"


def test_https_is_tunnelled_through_a_proxy(serve_tls, context, monkeypatch):
    site = serve_tls(lambda request: b"secure")
    with closing(LocalProxy(Guard((site.host,)))) as proxy:
        monkeypatch.setattr(
            Guard, "proxy_for", lambda guard, url: None if guard is proxy.guard else proxy.url
        )
        assert download_file(context, site.url).path.read_bytes() == b"secure"


def test_a_broken_proxy_is_named_without_its_password(serve, context, monkeypatch):
    proxy = serve(lambda request: b"")  # it does not know CONNECT
    monkeypatch.setenv("HTTPS_PROXY", f"http://me:dummy-password@{proxy.host}")
    with pytest.raises(ToolError, match="the proxy") as error:
        download_file(context, "https://outside.test/")
    assert "dummy-password" not in str(error.value)


def test_a_busy_server_is_asked_again_after_the_wait_it_names(serve, visitor, monkeypatch):
    waits, replies = [], iter([Reply(status=429, headers={"Retry-After": 7}), Reply(status=503), b"ok"])
    monkeypatch.setattr(Deadline, "sleep", lambda self, seconds: waits.append(seconds))
    site = serve(lambda request: next(replies))
    assert download_file(visitor(site), site.url).path.read_bytes() == b"ok"
    assert waits == [7, 0]


def test_a_busy_server_gets_three_tries_whatever_its_retry_after_says(serve, visitor):
    site = serve(lambda request: Reply(status=503, headers={"Retry-After": "soon"}))
    with pytest.raises(ToolError, match="503"):
        download_file(visitor(site), site.url)
    assert len(site.requests) == 3


def test_a_retry_sends_the_cookie_of_an_error_page_and_skips_its_body(serve, visitor, drip):
    site = serve(lambda r: b"ok" if r.headers["Cookie"] else Reply(drip(), 503, {"Set-Cookie": "seen=1"}))
    assert download_file(visitor(site, tool_timeout_seconds=20), site.url).path.read_bytes() == b"ok"


def test_a_long_wait_is_not_sat_out(serve, visitor):
    site = serve(lambda request: Reply(status=429, headers={"Retry-After": 3600}))
    with pytest.raises(ToolError, match="429"):
        download_file(visitor(site), site.url)
    assert len(site.requests) == 1


@pytest.mark.parametrize("secure", [False, True])
def test_a_dripping_body_ends_at_the_time_limit(serve, serve_tls, visitor, drip, secure):
    site = (serve_tls if secure else serve)(lambda request: drip())
    context = visitor(site, tool_timeout_seconds=0.3)
    with pytest.raises(ToolError, match="TOOL_TIMEOUT_SECONDS"):
        download_file(context, site.url)
    assert list(context.workspace.glob("[!.]*")) == []


def test_headers_that_never_come_end_at_the_time_limit(make_context):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        host = f"127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(ToolError, match="TOOL_TIMEOUT_SECONDS"):
            download_file(
                make_context(allowed_private_hosts=host, tool_timeout_seconds=0.2), f"http://{host}"
            )


def test_ending_the_question_ends_a_download(serve, visitor, drip):
    site = serve(lambda request: context.cancelled.set() or drip())
    context = visitor(site)
    with pytest.raises(ToolError, match="question has ended"):
        download_file(context, site.url)


def test_a_library_that_hangs_is_abandoned(make_context):
    release = threading.Event()
    with pytest.raises(ToolError, match="TOOL_TIMEOUT_SECONDS"):
        Deadline(make_context(tool_timeout_seconds=0.1)).run(release.wait)
    release.set()


def test_pacing_spaces_out_each_service_alone(monkeypatch):
    class Clock:
        now = 0.0

        def monotonic(self):
            return self.now

        def sleep(self, seconds):
            self.now += seconds

    clock, pacer, starts = Clock(), HostPacer(), []
    monkeypatch.setattr(deadline, "time", clock)
    for service in "aaba":
        pacer.wait(service, 3, clock)
        starts.append(clock.now)
    assert starts == [0, 3, 3, 6]
