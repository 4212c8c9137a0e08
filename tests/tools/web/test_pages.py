"""Cookies, stale pages, blocked pages, and finding the browser. None of these tests starts Chromium."""

import subprocess
import sys

import pytest

from harness import doctor
from settings import Settings
from tests.fakes.server import Reply
from tools import ToolError
from tools.builtin import download, read, tables
from tools.web import find_chromium, forward, render, wayback

ARTICLE = "<h1>Harbour</h1>" + "<p>The harbour took in crates all through the year.</p>" * 50
EMPTY_TABLE = "<table><tr><th>Ship<th>Crates</table><script src='/a.js'></script>"


def test_a_page_is_read_again_once_its_site_has_set_a_cookie(serve, visitor):
    def club(request):
        if request.path == "/enter":
            return Reply("<p>Welcome</p>", headers={"Set-Cookie": "member=1"})
        return "<p>58 crates</p>" if request.headers["Cookie"] == "member=1" else "<p>Members only</p>"

    site = serve(club)
    context = visitor(site)
    assert "Members only" in read(context, site.url)
    read(context, f"{site.url}/enter")
    assert "58 crates" in read(context, site.url) and "58 crates" in read(context, site.url, find="crates")
    assert len(site.requests) == 3
    assert "Members only" in read(visitor(site), site.url)


def test_a_page_is_read_again_after_a_post(serve, visitor):
    site = serve(lambda _: f"<p>{sum(request.method == 'POST' for request in site.requests)} orders</p>")
    context = visitor(site)
    assert "0 orders" in read(context, site.url)
    forward.send(context, "POST", f"{site.url}/order", [], b"crates=1", None)
    assert "1 orders" in read(context, site.url)


def test_a_pages_own_cookie_costs_no_request_and_the_same_bytes_no_second_file(serve, visitor):
    site = serve(lambda _: Reply(ARTICLE, headers={"Set-Cookie": f"visit={len(site.requests)}"}))
    context = visitor(site)
    name = download(context, f"{site.url}/a")
    read(context, f"{site.url}/a")
    assert len(site.requests) == 1
    download(context, f"{site.url}/b")
    assert download(context, f"{site.url}/a") == name and len(site.requests) == 3
    assert len(list(context.workspace.glob("a*.html"))) == 1


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (Reply("no", 403), "blocked"),
        (Reply("no", 404), "gone"),
        (Reply("", 202, {"x-amzn-waf-action": "challenge"}), "bot check"),
        ("<title>Just a moment...</title><script src=c.js></script>", "bot check"),
        ("<p>Please verify that you are a human.</p>", "bot check"),
        ("<title>Page not found | Port</title><p>Sorry.</p>", "gone"),
    ],
)
def test_a_blocked_or_dead_page_says_so_and_offers_the_archive(serve, visitor, reply, message):
    site = serve(lambda request: reply)
    context = visitor(site, browser_enabled=False)
    text = read(context, [site.url])
    assert message in text and f"archived('{site.url}" in text and "browser()" not in text
    with pytest.raises(ToolError, match=rf"{message}.*archived\("):
        tables(context, site.url)


def test_hints_are_left_out_where_they_do_not_apply(serve, visitor, monkeypatch):
    site = serve(lambda r: f"{ARTICLE}<p>Are you a robot?</p>" if r.path == "/" else Reply("no", 404))
    monkeypatch.setattr(wayback, "WAYBACK", site.url)
    context = visitor(site)
    assert "bot check" not in read(context, site.url)
    assert "archived(" not in read(context, [f"{site.url}/web/2020/http://port.test/"])


def test_a_static_page_with_scripts_is_not_rendered(serve, visitor, monkeypatch):
    monkeypatch.setattr(render, "render", None)
    site = serve(lambda _: ARTICLE + EMPTY_TABLE.replace("</table>", "<tr><td>Tern<td>58</table>"))
    context = visitor(site, browser_enabled=True)
    assert "cripts" not in read(context, site.url)
    assert tables(context, site.url)[0]["rows"] == [["Tern", 58]]


def test_without_a_working_browser_the_static_part_comes_with_a_note(serve, visitor, tmp_path):
    site = serve(lambda _: ARTICLE + EMPTY_TABLE)
    context = visitor(site, browser_enabled=False)
    assert "were not run" in read(context, site.url)
    assert "Scripts may add a table" in tables(context, site.url)[0]["notes"][-1]
    text = read(visitor(site, browser_enabled=True, browser_path=tmp_path / "absent"), site.url)
    assert "took in crates" in text and "Chromium did not start" in text


def test_the_browser_is_on_where_chromium_is_found(monkeypatch, tmp_path):
    monkeypatch.setattr(find_chromium, "_PROGRAMS", ())
    monkeypatch.setenv("PLAYWRIGHT_BROWSERS_PATH", str(tmp_path))
    assert not find_chromium.has_browser(Settings())
    (finding,) = doctor._check_browser(Settings())
    assert finding.state == "warning" and "playwright install chromium" in finding.text
    program = tmp_path / "chromium-1200" / "chrome-linux64" / "chrome"
    program.parent.mkdir(parents=True)
    program.touch()
    assert find_chromium.has_browser(Settings())
    assert not find_chromium.has_browser(Settings(browser_enabled=False))
    assert next(doctor._check_browser(Settings())).text == str(program)


def test_reading_pages_does_not_import_playwright():
    code = "import sys, tools.builtin, tools.web.pages; sys.exit('playwright' in sys.modules)"
    root = find_chromium.__file__.rpartition("tools")[0]
    assert subprocess.run([sys.executable, "-c", code], cwd=root, check=False).returncode == 0
