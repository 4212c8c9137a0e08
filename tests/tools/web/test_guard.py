"""Addresses are only classified here. Nothing connects, except to this test's own fakes."""

import socket

import pytest

from tests.fakes.server import Reply
from tools import ToolError
from tools.builtin import download
from tools.web.guard import AddressRefused, Guard, endpoint, is_public

PRIVATE = """127.0.0.1 127.9.9.9 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.169.254 100.100.100.200
168.63.129.16 224.0.0.1 255.255.255.255 198.18.0.1 :: ::1 fe80::1 fec0::1 fd00:ec2::254 ff02::1
::ffff:127.0.0.1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::a00:1 2002:a00:1:: 2001:0:a00:1::1"""
PUBLIC = "93.184.216.34 172.32.0.1 2606:4700::1111 ::ffff:93.184.216.34 64:ff9b::5db8:d822"


@pytest.fixture
def dns(monkeypatch):
    """`dns(answer, …)` scripts the look-ups, and lists the connections that would have been made."""

    def script(*answers):
        replies, connections = iter(answers), []
        monkeypatch.setattr(
            socket, "getaddrinfo", lambda *a, **k: [(2, 1, 6, "", (ip, 0)) for ip in next(replies)]
        )
        monkeypatch.setattr(socket, "create_connection", lambda address, timeout: connections.append(address))
        return connections

    return script


def test_addresses_are_classified():
    assert [address for address in PRIVATE.split() if is_public(address)] == []
    assert [address for address in PUBLIC.split() if not is_public(address)] == []


@pytest.mark.parametrize(
    "url", ["file:///notes.txt", "ftp://a.test/x", "data:,x", "a.test", "http://", "http://a:x"]
)
def test_only_http_and_https_are_addresses(url):
    with pytest.raises(AddressRefused):
        endpoint(url)


def test_a_login_part_does_not_disguise_the_host():
    assert endpoint("http://good.test@10.0.0.1/") == ("10.0.0.1", 80)
    assert endpoint("HTTPS://[::1]") == ("::1", 443)


@pytest.mark.parametrize(
    ("entry", "host", "allowed"),
    [
        ("10.0.0.1", "10.0.0.1", True),
        ("10.0.0.1:8080", "10.0.0.1", True),
        ("10.0.0.1:80", "10.0.0.1", False),
        ("10.0.0.1", "10.0.0.10", False),
        ("fd00::1", "fd00::1", True),
        ("[FD00::1]:8080", "fd00::1", True),
    ],
)
def test_an_exception_names_a_host_or_a_host_and_port(entry, host, allowed):
    try:
        assert Guard((entry,)).addresses(host, 8080) == [host] and allowed
    except AddressRefused:
        assert not allowed


def test_one_private_answer_refuses_a_name(dns):
    connections = dns(["93.184.216.34", "10.0.0.1"])
    with pytest.raises(AddressRefused, match="ALLOWED_PRIVATE_HOSTS"):
        Guard().connect("mixed.test", 80)
    assert connections == []


def test_the_connection_goes_to_the_address_that_was_checked(dns):
    connections = dns(["93.184.216.34"], ["10.0.0.1"])
    Guard().connect("changing.test", 80)
    assert connections == [("93.184.216.34", 80)]


@pytest.fixture
def vpn(monkeypatch):
    """Every name resolves to stand-ins, or to what this dict says. Nothing connects to them."""
    answers = {}

    def resolve(host, *args, **kwargs):
        return [(2, 1, 6, "", (ip, 0)) for ip in answers.get(host, ["fc00::7", "198.19.0.7"])]

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    monkeypatch.setattr(socket, "create_connection", lambda address, timeout: address)
    return answers


@pytest.mark.parametrize("host", ["harbour.org", "www.harbour.org.", "hafen.xn--p1ai", "港.中国"])
def test_a_site_is_public_behind_a_vpn_that_hands_out_stand_in_addresses(vpn, host):
    assert Guard().connect(host, 443) == ("198.19.0.7", 443)


def test_a_proxy_is_still_used_behind_such_a_vpn(vpn):
    assert Guard(proxy="http://proxy.test").proxy_for("https://harbour.org/") == "http://proxy.test"


LITERAL = "198.18.0.7 ::ffff:198.18.0.7 3323068423 198.18.7 198.18.0.0x7 0306.022.0.7 １９８.１８.０.７"
LOCAL = "localhost printer printer. nas.local NAS.LAN. db.internal router.home.arpa nas。local a.localhost"


@pytest.mark.parametrize("host", [*LITERAL.split(), *LOCAL.split()])
def test_such_a_vpn_opens_no_literal_address_or_local_name(vpn, host):
    with pytest.raises(AddressRefused, match="private or local"):
        Guard().addresses(host, 80)


@pytest.mark.parametrize("answer", [["10.0.0.1"], ["198.18.0.7", "10.0.0.1"], ["fc00::7"]])
def test_such_a_vpn_opens_no_other_private_range(vpn, answer):
    vpn["harbour.org"] = answer
    with pytest.raises(AddressRefused):
        Guard().addresses("harbour.org", 80)


def test_the_range_stays_private_where_well_known_sites_have_real_addresses(vpn):
    vpn["example.com"] = vpn["wikipedia.org"] = ["93.184.216.34"]
    with pytest.raises(AddressRefused):
        Guard().addresses("harbour.org", 80)


@pytest.mark.parametrize(
    "url", ["http://10.0.0.1/", "http://[fe80::1]/", "http://printer/", "http://db.internal./"]
)
def test_a_proxy_is_no_way_around_the_guard(url):
    with pytest.raises(AddressRefused):
        Guard(proxy="http://proxy.test").proxy_for(url)


def test_a_mistyped_proxy_keeps_its_password():
    with pytest.raises(ToolError, match=r"^The proxy setting is not a valid URL[^@]*$"):
        Guard(proxy="http://me:dummy-password@proxy.test:port").proxy_for("http://outside.test/")


def test_an_allowed_private_host_is_reached_without_the_proxy():
    guard = Guard(("10.0.0.1",), "http://proxy.test")
    assert guard.proxy_for("http://10.0.0.1/") is None
    assert guard.proxy_for("http://outside.test/") == "http://proxy.test"


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_loopback_is_refused_by_default(serve, context, host):
    site = serve(lambda request: "private")
    with pytest.raises(ToolError, match="private or local"):
        download(context, site.url.replace("127.0.0.1", host))
    assert site.requests == []


def test_every_redirect_is_checked(serve, visitor):
    inner = serve(lambda request: "private")
    outer = serve(lambda r: Reply(status=302, headers={"Location": inner.url if r.path == "/2" else "/2"}))
    with pytest.raises(ToolError, match="private or local"):
        download(visitor(outer), outer.url)
    assert (len(outer.requests), inner.requests) == (2, [])


def test_a_redirect_cannot_leave_http(serve, visitor, tmp_path):
    site = serve(lambda request: Reply(status=302, headers={"Location": (tmp_path / "own.txt").as_uri()}))
    with pytest.raises(ToolError, match="must start with http"):
        download(visitor(site), site.url)
