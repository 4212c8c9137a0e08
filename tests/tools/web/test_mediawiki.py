"""Search, pages and past revisions against a real MediaWiki, which is the software that runs Wikipedia."""

import contextlib
import os
import re
import shutil
import socket
import subprocess
from pathlib import Path
from xml.sax.saxutils import escape

import pytest

from common import wait
from tools import ToolError
from tools.builtin import archived, download, links, read, tables, web_search
from tools.web import wikipedia

MEDIAWIKI = Path("/usr/share/mediawiki")
pytestmark = [
    pytest.mark.heavy,
    pytest.mark.skipif(
        not (MEDIAWIKI.is_dir() and shutil.which("php")),
        reason="no MediaWiki: apt-get install --no-install-recommends mediawiki php-sqlite3 php-cli",
    ),
]

ARTICLE = """'''Port Crate''' is a harbour near [[Tern Island]], with {cranes} cranes.<ref>The harbour ledger.</ref>
== Traffic ==
{{| class="wikitable"
! Year !! Ships
|-
| 1930 || 4
|-
| 1931 || {cranes}
|}}
== References ==
<references/>"""
LONG_HISTORY = 520  # more than the API gives in one reply
# Each page's revisions, as a time and a text. A text of None has been hidden by an administrator.
PAGES = {
    "Port Crate": [
        ("2019-03-01T10:00:00Z", ARTICLE.format(cranes=12)),
        ("2022-06-30T22:00:00Z", ARTICLE.format(cranes=14)),
        ("2022-12-31T23:59:59Z", ARTICLE.format(cranes=16)),
        ("2023-01-01T00:00:00Z", ARTICLE.format(cranes=19)),
    ],
    "Old Quay": [
        ("2018-01-01T00:00:00Z", "It has 2 cranes."),
        ("2021-01-01T00:00:00Z", "#REDIRECT [[Port Crate#Traffic]]"),
    ],
    "New Name": [("2024-01-01T00:00:00Z", "#REDIRECT [[Port Crate]]")],
    "Tern Island": [("2020-01-01T00:00:00Z", "An island with a lighthouse & 3 <b>puffins</b>.")],
    "Café Brim & Sons/1931?": [("2020-01-01T00:00:00Z", "It served 77 kippers.")],
    "Escaped": [("2020-01-01T00:00:00Z", "#redirect[[Caf%C3%A9_Brim_&amp;_Sons/1931%3F]]")],
    "Berths": [("2020-01-01T00:00:00Z", "#See [[Tern Island]]\n#Then count 9 berths")],
    "Sunk": [
        ("2019-01-01T00:00:00Z", "It had 5 masts."),
        ("2021-01-01T00:00:00Z", "#REDIRECT [[Never Written]]"),
    ],
    "Ping": [("2020-01-01T00:00:00Z", "#REDIRECT [[Pong]]")],
    "Pong": [("2020-01-01T00:00:00Z", "#REDIRECT [[Ping]]")],
    "Libel": [
        ("2019-01-01T00:00:00Z", "It had 6 tugs."),
        ("2020-01-01T00:00:00Z", None),
        ("2021-01-01T00:00:00Z", "It had 8 tugs."),
    ],
    "Talk:Port Crate": [("2020-01-01T00:00:00Z", "Is the ledger sound?")],
    # Four edits share each second, as those of a bot can.
    "Tide Log": [
        (f"2020-01-01T00:{edit // 240:02}:{edit // 4 % 60:02}Z", f"Tide {edit}")
        for edit in range(2, LONG_HISTORY + 2)
    ],
}

LOCAL_SETTINGS = """
$wgArticlePath = '/wiki/$1';
$wgUseInstantCommons = false;
$wgPingback = false;
$wgEnableEmail = false;
$wgJobRunRate = 0;
$wgCacheDirectory = __DIR__ . '/cache';
$wgUploadDirectory = __DIR__ . '/images';
$wgParserCacheType = CACHE_NONE;  // or links to pages that are imported later stay red
wfLoadExtension('Cite');
"""
# Wikipedia's own layout of addresses.
ROUTER = """<?php
$script = $_SERVER['SCRIPT_NAME'] = str_starts_with($_SERVER['REQUEST_URI'], '/w/api.php') ? '/w/api.php' : '/w/index.php';
unset($_SERVER['PATH_INFO']);
require basename($script);
"""
# Without these, PHP has no way to call out.
NETWORK_FUNCTIONS = "curl_exec,curl_multi_exec,fsockopen,pfsockopen,stream_socket_client,socket_connect,mail"
PHP = ["php", "-d", "allow_url_fopen=0", "-d", f"disable_functions={NETWORK_FUNCTIONS}"]
HIDE_TEXT = "UPDATE revision SET rev_deleted = 7 WHERE rev_timestamp = '20200101000000' AND rev_len = 0"


def dump():
    pages = []
    for title, revisions in PAGES.items():
        rows = []
        for number, (time, text) in enumerate(revisions, 1):
            rows.append(
                f"<revision><timestamp>{time}</timestamp><contributor><username>Ann</username></contributor>"
                f"{'<minor/>' if number == 2 else ''}<comment>edit|{number}</comment>"
                f"<model>wikitext</model><format>text/x-wiki</format><text>{escape(text or '')}</text></revision>"
            )
        pages.append(f"<page><title>{escape(title)}</title>{''.join(rows)}</page>")
    return f'<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/">{"".join(pages)}</mediawiki>'


def is_listening(port):
    with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port), timeout=1):
        return True
    return False


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The address of a new wiki that holds PAGES."""
    folder = tmp_path_factory.mktemp("mediawiki")
    with socket.create_server(("127.0.0.1", 0)) as placeholder:
        port = placeholder.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    config = folder / "LocalSettings.php"
    environment = {"PATH": os.environ["PATH"], "MW_CONFIG_FILE": str(config), "TMPDIR": str(folder)}

    def maintain(script, *arguments):
        command = [*PHP, MEDIAWIKI / "maintenance" / script, *arguments]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stdout + done.stderr

    maintain(
        "install.php",
        *("--dbtype=sqlite", f"--dbpath={folder}", f"--confpath={folder}", f"--server={url}"),
        *("--scriptpath=/w", "--skins=Vector", "--pass=only-for-this-test", "Harbourpedia", "Admin"),
    )
    config.write_text(config.read_text() + LOCAL_SETTINGS)
    (folder / "dump.xml").write_text(dump(), encoding="utf-8")
    maintain("importDump.php", folder / "dump.xml")
    maintain("sql.php", "--query", HIDE_TEXT)
    maintain("rebuildtextindex.php")

    (folder / "router.php").write_text(ROUTER)
    command = [*PHP, "-S", f"127.0.0.1:{port}", folder / "router.php"]
    with (folder / "server.log").open("w") as log:
        server = subprocess.Popen(command, cwd=MEDIAWIKI, env=environment, stdout=log, stderr=log)
    try:
        assert wait(lambda: is_listening(port), seconds=30)
        yield url
    finally:
        server.terminate()
        server.wait()


@pytest.fixture
def wiki(site, make_context, monkeypatch):
    monkeypatch.setattr(wikipedia, "WIKIPEDIA", site)
    return make_context(
        allowed_private_hosts=site.removeprefix("http://"), browser_enabled=False, page_chars=200_000
    )


def revision_ids(history):
    return [int(number) for number in re.findall(r"^\| (\d+) \|", history, re.MULTILINE)]


def test_a_search_gives_addresses_that_can_be_read(wiki, site):
    found = web_search(wiki, "kippers", "wikipedia")
    assert "1. Café Brim & Sons/1931?" in found and "77 kippers" in found and "<span" not in found
    url = re.search(rf"{site}/wiki/\S+", found)[0]
    assert "It served 77 kippers." in read(wiki, url)
    assert "No results" in web_search(wiki, "zeppelin", "wikipedia")


def test_an_article_is_read_with_its_table_links_and_notes(wiki, site):
    url = f"{site}/wiki/Port_Crate"
    text = read(wiki, url)
    assert "with 19 cranes" in text and "The harbour ledger." in text and "were not run" not in text
    assert [table["rows"] for table in tables(wiki, url)] == [[[1930, 4], [1931, 19]]]
    assert links(wiki, url)["Tern Island"] == f"{site}/wiki/Tern_Island"
    with pytest.raises(ToolError, match="404"):
        read(wiki, f"{site}/wiki/Never_Written")


@pytest.mark.parametrize(
    ("title", "date", "expected"),
    [
        ("Port Crate", "2022-06-29", "with 12 cranes"),
        ("port_Crate", "2022-06", "with 14 cranes"),
        ("Port Crate#Traffic", "2022", "with 16 cranes"),
        ("Port Crate", "2023-01-01T00:00:00Z", "with 19 cranes"),
        ("Port Crate", "2999", "with 19 cranes"),
        ("Old Quay", "2020", "It has 2 cranes"),
        ("Old Quay", "2021", "with 12 cranes"),
        ("New Name", "2020", "with 12 cranes"),
        ("Café Brim & Sons/1931?", "2020", "77 kippers"),
        ("Escaped", "2020", "77 kippers"),
        ("Berths", "2020", "9 berths"),  # a numbered list that looks like a redirect
        ("Sunk", "2020", "5 masts"),
        ("Libel", "20191231235959", "6 tugs"),
        ("talk:Port Crate", "2020", "ledger sound"),
    ],
)
def test_a_page_as_it_stood(wiki, title, date, expected):
    assert expected in archived(wiki, title, date)


def test_a_revision_is_named_and_has_its_source_text_and_changes(wiki, site):
    text = archived(wiki, f"{site}/wiki/Port_Crate", "2022-06")
    assert "revision 3 of 2022-06-30T22:00:00Z" in text
    assert "'''Port Crate''' is a harbour near [[Tern Island]], with 14" in read(
        wiki, f"{site}/w/index.php?oldid=3&action=raw"
    )
    changes = read(wiki, f"{site}/w/index.php?diff=3")
    assert "~~12~~" in changes and "14" in changes


def test_a_hidden_revision_is_said_to_be_hidden(wiki):
    with pytest.raises(ToolError, match=r"has hidden its text.*'20191231235959'"):
        archived(wiki, "Libel", "2020")
    assert "| 2020-01-01T00:00:00Z | (hidden) | 0 | (hidden) | minor |" in archived(wiki, "Libel")


@pytest.mark.parametrize(
    ("title", "date", "message"),
    [
        ("Port Crate", "2018", "no revision by 2018-12-31"),
        ("Lighthouse", "2022", "has no page 'Lighthouse'. Similar titles: Tern Island"),
        ("Port [Crate]", "2022", "has no page"),
        ("Port Crate|Old Quay", "2022", "has no page"),
        ("Berths|Never Written", "2022", "has no page"),
        ("Special:Random", "2022", "has no page"),
        (
            "wikipedia:Port Crate",
            "2022",
            "another wiki. Use its URL: https://en.wikipedia.org/wiki/Port_Crate",
        ),
        ("#Traffic", "2022", "has no page"),
        ("Sunk", "2022", "has no page 'Never Written'"),
        ("Ping", "2022", "loop of redirects"),
    ],
)
def test_what_cannot_be_had_is_explained(wiki, title, date, message):
    with pytest.raises(ToolError, match=message):
        archived(wiki, title, date)


def test_a_history(wiki, site):
    text = archived(wiki, "Port Crate")
    assert "4 revisions, newest first" in text
    assert re.search(r"\| 3 \| 2022-06-30T22:00:00Z \| \S*Ann \| \d+ \| edit\\\|2 \| minor \|", text)
    url = f"{site}/w/index.php?title=Port_Crate&action=history"
    assert revision_ids(read(wiki, f"{url}&dir=prev")) == [2, 3, 4, 5]


@pytest.mark.parametrize(
    "query", ["offset=20220630220000", "offset=20221231235959|4", "dir=prev&offset=20220630220000|3"]
)
def test_an_offset_means_what_it_does_on_the_wikis_own_history_page(wiki, site, query):
    url = f"{site}/w/index.php?title=Port_Crate&action=history&{query}"
    own_page = download(wiki, url)
    shown = re.findall(r'data-mw-revid="(\d+)"', (wiki.workspace / own_page).read_text(encoding="utf-8"))
    assert shown and sorted(revision_ids(read(wiki, url))) == sorted(map(int, shown))


def test_the_history_of_a_title_that_is_now_a_redirect_can_be_had(wiki, site):
    assert "History of Port Crate" in archived(wiki, "New Name")
    assert "2018-01-01" in read(wiki, f"{site}/w/index.php?title=Old_Quay&action=history&redirect=no")
    assert "Old_Quay&action=history&redirect=no" in archived(wiki, "Old Quay")
    assert "2 revisions" in archived(wiki, "Sunk")
    assert "1 revisions" in archived(wiki, "Ping")


def test_a_long_history_has_each_revision_once(wiki):
    assert f"{LONG_HISTORY} revisions, newest first" in archived(wiki, "Tide Log")


@pytest.mark.parametrize("order", ["", "&dir=prev"])
def test_a_history_in_two_parts_has_each_revision_once(wiki, site, monkeypatch, order):
    monkeypatch.setattr(wikipedia, "HISTORY_REQUESTS", 1)
    first = read(wiki, f"{site}/w/index.php?title=Tide_Log&action=history{order}")
    second = read(wiki, re.search(r"It goes on.* at (\S+)\. ", first)[1])
    listed = revision_ids(first) + revision_ids(second)
    assert len(listed) == len(set(listed)) == LONG_HISTORY
