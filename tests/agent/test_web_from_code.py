"""HTTP from the model's code: the sandbox opens no socket, and the parent makes each request."""

import gzip
import itertools
import json
import ssl
from pathlib import Path

import pytest

import cli
from agent import GaiaAgent
from agent.runtime.replay import Recording
from agent.task import Question
from tests.fakes.model import code, error, final
from tests.fakes.server import Reply


def pages(request):
    match request.path:
        case "/echo":
            headers = {name.lower(): value for name, value in request.headers.items()}
            return {
                "method": request.method,
                "query": request.query,
                "body": request.body.decode(),
                **headers,
            }
        case "/items":
            page = int(request.query.get("page", 1))
            link = f'<http://{request.headers["Host"]}/items?page={page + 1}>; rel="next"'
            return Reply([page], headers={"Link": link} if page < 3 else {})
        case "/login":
            return Reply("", 302, {"Set-Cookie": "pass=oak; Path=/", "Location": "/members"})
        case "/members":
            return (
                "<p>Welcome in</p>" if "pass=oak" in request.headers.get("Cookie", "") else Reply("No", 403)
            )
        case "/tons.csv":
            return Reply(gzip.compress(b"port,tons\nAsk,4\nOban,5\n"), headers={"Content-Encoding": "gzip"})
        case "/large":
            return bytes(3 * 2**20)
        case "/endless":
            return Reply(itertools.repeat(bytes(2**16)))
        case "/away":
            return Reply("", 302, {"Location": request.query["to"]})
        case "/dump":
            return {"task_id": "1", "Final answer": "kestrel", "Annotator Metadata": {}}
    return Reply({"error": "no such page"}, 404)


@pytest.fixture
def site(serve):
    return serve(pages)


@pytest.fixture
def run(site, model, solve):
    """`run(program)` gives what the model is shown of that one step. `URL` in it is the site's address."""

    def run(program, graded=False, **settings):
        fake = model(code(f"URL = {site.url!r}\n{program}"), final("x"))
        agent = GaiaAgent(fake.settings(allowed_private_hosts=site.host, **settings))
        agent.solve(Question("What?", graded=graded), on_event=solve.events.append)
        return fake.last_message(1).removeprefix("Observation:\n")

    return run


def test_requests_works_as_a_model_would_write_it(run):
    program = """
import requests
r = requests.post(URL + '/echo', data={'q': 'elm'}).json()
print(r['method'], r['body'], r['content-type'], r['user-agent'][:10])
r = requests.put(URL + '/echo', params={'a': 'é'}, json={'n': 1}, headers={'X-Key': 'k', 'User-Agent': 'me'}).json()
print(r['method'], r['query'], r['body'], r['x-key'], r['user-agent'])
print(requests.post(URL + '/echo', data=iter([b'a', b'b'])).json()['body'])
url, items = URL + '/items', []
while url:
    r = requests.get(url, timeout=10)
    items += r.json()
    url = r.links.get('next', {}).get('url')
print(items)
r = requests.get(URL + '/gone')
print(r.status_code, r.ok, r.json(), requests.head(URL + '/large').headers['Content-Length'])
with requests.Session() as session:
    r = session.get(URL + '/login')
    print(r.text, [hop.status_code for hop in r.history], session.cookies['pass'])
print(sum(map(len, requests.get(URL + '/large', stream=True).iter_content(9999))))
import os
print([name for name in os.listdir() if name[0] != '.'])
"""
    assert run(program).splitlines() == [
        "POST q=elm application/x-www-form-urlencoded gaia-agent",
        "PUT {'a': 'é'} {\"n\": 1} k me",
        "ab",
        "[1, 2, 3]",
        "404 False {'error': 'no such page'} 3145728",
        "<p>Welcome in</p> [302] oak",
        "3145728",
        "[]",
    ]


def test_urllib_pandas_and_httpx_work_too(run):
    program = """
import asyncio, urllib.request, urllib.error, httpx, pandas
print(urllib.request.urlopen(URL + '/items').read(), pandas.read_csv(URL + '/tons.csv').tons.sum())
try:
    urllib.request.urlopen(URL + '/gone')
except urllib.error.HTTPError as error:
    print(error.code)
print(httpx.get(URL + '/login', follow_redirects=True).text, httpx.post(URL + '/echo', json=[1]).json()['body'])
async def both():
    async with httpx.AsyncClient() as client:
        return [r.json() for r in await asyncio.gather(*(client.get(f'{URL}/items?page={n}') for n in (1, 2)))]
print(asyncio.run(both()))
"""
    assert run(program).splitlines() == ["b'[1]' 9", "404", "<p>Welcome in</p> [1]", "[[1], [2]]"]


def test_https_is_the_parents_work(run, site, monkeypatch, tmp_path):
    import trustme

    authority, secure = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(secure)
    site._server.socket = secure.wrap_socket(site._server.socket, server_side=True)
    program = f"""
import requests, urllib.request, httpx
url = 'https://{site.host}/items'
print(requests.get(url).json(), urllib.request.urlopen(url).status, httpx.get(url).json())
"""
    assert "its TLS certificate or handshake is not valid" in run(program)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "ca.pem"))
    assert run(program) == "[1] 200 [1]"


def test_the_code_and_the_tools_share_one_cookie_jar(run):
    assert "Welcome in" in run("import requests\nrequests.get(URL + '/login')\nprint(read(URL + '/members'))")
    program = "import requests\nread(URL + '/login')\nprint(requests.get(URL + '/echo', cookies={'a': 'b'}).json()['cookie'])"
    assert run(program) == "pass=oak; a=b"
    assert (
        run("import requests\nprint(requests.get(URL + '/members').status_code)") == "403"
    )  # a new question


def test_a_private_address_is_refused_directly_and_by_redirect(run, serve):
    private = serve(pages)
    program = f"""
import requests
for url in ({private.url!r}, URL + '/away?to={private.url}'):
    try:
        requests.get(url)
    except requests.RequestException as error:
        print('private or local address' in str(error))
"""
    assert run(program) == "True\nTrue" and not private.requests


def test_an_endless_body_ends_at_the_limit(run):
    shown = run("import requests\nrequests.get(URL + '/endless')", sandbox_disk_mb=5)
    assert "larger than the limit of 5 MB" in shown


def test_a_flood_is_cut_off_and_the_trace_stays_small(run, site, solve, monkeypatch):
    monkeypatch.setattr("agent.sandbox.running_step.MAX_REQUESTS", 250)
    monkeypatch.setattr("tools.web.forward.INTERVAL_SECONDS", 0)
    shown = run("import urllib.request\nwhile True: urllib.request.urlopen(URL + '/items')")
    assert "at most 250 HTTP requests. Go on in the next step" in shown and len(site.requests) == 250
    assert max(len(json.dumps(event)) for event in solve.of("tool")) < 700


def test_a_raw_socket_is_still_refused(run, site):
    shown = run(
        f"import socket\nsocket.socket().connect(('127.0.0.1', {site.host.split(':')[1]}))\nprint('in')"
    )
    assert "PermissionError" in shown and not site.requests


def test_published_answers_are_withheld_on_a_graded_task(run):
    shown = run("import requests\nprint(requests.get(URL + '/dump').text)", graded=True)
    assert "was skipped" in shown and "kestrel" not in shown


def test_the_code_cannot_submit_answers(run, site):
    shown = run("import requests\nrequests.post(URL + '/submit', json={})", scoring_api_url=site.url)
    assert "Only the user may submit" in shown and not site.requests


def test_it_can_be_switched_off(run, site):
    assert (
        "Use read(url)" in run("import requests\nrequests.get(URL)", sandbox_web=False) and not site.requests
    )


def test_a_resumed_run_sends_no_post_twice_and_replays_offline(site, model, monkeypatch, capsys):
    program = f"""
import requests
URL = {site.url!r}
requests.get(URL + '/login')
sent = requests.post(URL + '/echo', files={{'f': ('a.txt', b'elm')}}).json()['body']
"""
    last = code("final_answer(str('elm' in sent) + requests.get(URL + '/members').text[3:10])")
    fake = model(code(program), error("openai", 402, "No credit"), last)
    for name, value in (fake.environment() | {"ALLOWED_PRIVATE_HOSTS": site.host}).items():
        monkeypatch.setenv(name, value)
    command = ["run", "--source", "arithmetic", "--limit", "1", "--out", "out"]
    assert (cli.main(command), cli.main(command)) == (1, 0)
    assert json.loads(Path("out/results.jsonl").read_text().splitlines()[-1])["raw_answer"] == "TrueWelcome"
    assert cli.main(["replay", "out"]) == 0
    assert [request.path for request in site.requests] == ["/login", "/members", "/echo", "/members"]


def test_a_post_that_was_cut_off_is_not_sent_again_but_a_get_is(serve, model, solve):
    import threading

    stop = threading.Event()
    site = serve(lambda request: (stop.set(), threading.Event().wait(1), "late")[2])
    for method, count in (("post", 1), ("get", 2)):
        stop.clear(), site.requests.clear(), solve.events.clear()
        fake = model(code(f"import requests\nrequests.{method}({site.url!r})"), final("x"))
        settings = fake.settings(allowed_private_hosts=site.host)
        assert solve(settings, stop=stop).stop_reason == "stopped"
        solve(settings, recording=Recording(list(solve.events)))
        assert len(site.requests) == count
