import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.fakes.server import Reply
from tools.builtin import links, read
from tools.support.links import NOTE, Links, links_in

PROSE = "".join(
    f'<p>In its {n}th year the harbour took in crates from <a href="/port/{n}"><i>Port {n}</i></a>, and sent '
    f'them on by rail before the winter storms came (<a href="/{n}.pdf">PDF</a>).</p>'
    for n in range(40)
)
PAGES = {
    "/article": f'<nav><a href="/shop">Our shop</a></nav>{PROSE}<img src="m.png" alt="A map"><a href="?p=2">Next</a>',
    "/index": "".join(f'<li><a href="/port/{n}">The harbour of Port {n}</a> ({n})' for n in range(400)),
    "/port/7": "<p>Port 7 has 41 berths.",
}


@pytest.fixture
def site(serve):
    return serve(lambda request: Reply(f"<html>{PAGES[request.path]}")).url


@pytest.fixture
def context(make_context):
    return make_context(allowed_private_hosts=["127.0.0.1"])


def test_an_article_leaves_addresses_out_and_every_link_is_one_call_away(context, site):
    text, found = read(context, f"{site}/article"), links(context, f"{site}/article")
    assert "from *[Port 7]*, and" in text and "([PDF @8])" in text and "![A map][" in text
    assert f"[Next]({site}/article?p=2)" in text and "/port/" not in text
    assert "41 berths" in read(context, found["Port 7"])
    wanted = {"PDF @8": "/7.pdf", "A map": "/m.png", "Next": "/article?p=2", "Our shop": "/shop"}
    assert {name: found[name].removeprefix(site) for name in wanted} == wanted and len(found) == 83
    assert "[40 matches in all." in read(context, f"{site}/article", find="storms came (PDF).")
    assert "[1 match in all.]" in read(context, f"{site}/article", find="Our shop")


def test_an_index_keeps_its_addresses(context, site):
    assert f"[The harbour of Port 7]({site}/port/7)" in read(context, f"{site}/index")
    assert len(links(context, f"{site}/index")) == 400


@given(
    st.lists(st.tuples(st.sampled_from(["a", "a @2", "b](", "[1]"]), st.sampled_from(["/x", "/y_(1)", "/z"])))
)
def test_each_name_leads_to_its_own_url(pairs):
    table = Links()
    names = [table.add(text, url) for text, url in pairs]
    found = links_in(f"{NOTE}links.txt]", lambda name: table.text())
    assert [found[name] for name in names] == [url for _, url in pairs]
