import json
import re

import pytest

from tools import files
from tools.files.html.scripts import file_needs_scripts

ARTICLE = "<p>The harbour took in crates all through the year.</p>" * 20
FORMS = """<nav><form action="/search"><input name="site_search"></form></nav>
<form method="post" action="find"><input type="hidden" name="token" value="a1"><input name="ship">
<select name="year"><option value="30">1930<option value="31" selected>1931</select>
<input type="radio" name="by" value="s" checked> Sea <input type="radio" name="by" value="l"> Land
<input name="off" disabled><button name="go" value="1">Find</button></form>"""


def test_a_form_is_shown_ready_to_send_and_a_menus_search_box_is_not(context, put):
    text = files.read(
        context, context.workspace / put("a.html", ARTICLE + FORMS), "https://example.org/x/y"
    ).text()
    assert re.findall(r"\[Form.*", text) == [
        "[Form: POST https://example.org/x/find with token='a1' (hidden), ship='', "
        "year='31' (select: '30' 1930 | '31' 1931), by='s' (radio: 's' Sea | 'l' Land), go (submit: '1' Find)]"
    ]
    assert "site_search" in (context.workspace / "a_html/menus.txt").read_text()


def test_a_long_form_is_cut_and_saved_whole(context, text_of):
    options = "".join(f"<option>{year}" for year in range(1900, 2000))
    text = text_of(
        "a.html", f"<form><input type=hidden name=state value={'x' * 900}><select name=y>{options}"
    )
    assert "x" * 100 not in text and "88 more" in text
    (form,) = json.loads((context.workspace / re.search(r"\S+forms\.json", text)[0]).read_text())
    assert form["data"] == {"state": "x" * 900, "y": "1900"} and len(form["options"]["y"]) == 100


@pytest.mark.parametrize(
    ("html", "needed"),
    [
        ("<table><tr><th>Ship<th>Crates</table>", True),
        ("<table id=t></table>", True),
        ("<p>Loading prices…</p>", True),
        ("<div id=priceTable></div>", True),
        ("<div id=x></div><script src=/fill.js></script>", True),
        ("<ul id=x></ul><script>document.querySelector('#x').innerHTML = 1</script>", True),
        ("<script>document.write('<table><tr><td>1')</script>", True),
        ("<noscript>Please enable JavaScript.</noscript>", True),
        ("", False),
        ("<div id=top></div><table><tr><th>Ship<th>Crates<tr><td>Tern<td>58</table>", False),
        ("<p>Loading crates took all day.</p>", False),
        ("<div id=comments><p>Loading...</p></div>", False),
        ("<div id=ad-1></div><script src=/ad.js></script>", False),
        ("<footer><span id=y></span></footer><script>y.innerHTML = 2020</script>", False),
    ],
)
def test_signs_that_scripts_supply_content(tmp_path, html, needed):
    page = tmp_path / "a.html"
    page.write_text(f"<script src='https://cdn.test/a.js'></script>{ARTICLE}{html}", encoding="utf-8")
    assert file_needs_scripts(str(page), any_script=False) == needed
