"""Three ways to use the page: in a browser, through its HTTP API, and in this process."""

import contextlib
import copy
import json
import multiprocessing.forkserver
import os
import secrets
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import lxml.html
import requests
from axe_playwright_python.sync_playwright import Axe

from settings import Settings
from tests.command import address_of, free_port
from tests.ui import start_app
from ui.state import Choices

WRONG_KEY, RIGHT_KEY = "AIza-wrong-0123456789", "AIza-right-0123456789"
IMPORTED_ONCE = [
    "ui.page",
    "agent.gaia_agent",
    "openai.resources",  # for the first request to a model
    "matplotlib.pyplot",  # Gradio imports it for its first event
    "authlib.integrations.starlette_client",  # Gradio's login
    "pytest",  # multiprocessing imports the parent's main module in each child
]


def _environment(folder, variables):
    port = free_port()  # if it is taken by the time the app starts, Gradio uses a later one
    own = {"GRADIO_SERVER_PORT": str(port), "GRADIO_TEMP_DIR": str(folder / "gradio")}
    return os.environ | own | variables


def _address_once_up(process):
    url = address_of(process)
    requests.get(f"{url}/config", timeout=60).raise_for_status()
    return url


@contextlib.contextmanager
def running_app(folder, *arguments, **variables):
    """Start app.py in a new interpreter, on a free port. Yield its address and its process.

    With arguments, `gaia-agent` is started with those instead.
    """
    command = [sys.executable, "-P", start_app.__file__, *arguments]
    with subprocess.Popen(command, cwd=folder, env=_environment(folder, variables)) as process:
        try:
            yield _address_once_up(process), process
        finally:
            process.kill()


@contextlib.contextmanager
def forked_app(folder, *arguments, **variables):
    """Start app.py in a copy of a process that has made its imports, and yield its address.

    Importing Gradio is nine tenths of a start. A test of the start or the exit itself uses `running_app`.
    """
    if sys.platform != "linux":  # Windows cannot fork, and macOS cannot do so safely
        with running_app(folder, *arguments, **variables) as (url, _):
            yield url
        return
    forks = multiprocessing.get_context("forkserver")
    forks.set_forkserver_preload(IMPORTED_ONCE)
    with mock.patch.dict(os.environ, PYTHONPATH=str(start_app.ROOT)):  # or it imports whatever is installed
        multiprocessing.forkserver.ensure_running()
    environment = _environment(folder, variables)
    process = forks.Process(target=start_app.main_after_fork, args=(folder, arguments, environment))
    process.start()
    try:
        yield _address_once_up(SimpleNamespace(pid=process.pid, poll=lambda: process.exitcode))
    finally:
        process.kill()
        process.join()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def check_access(page):
    """Fail if axe finds something serious in our own markup, in light or in dark."""
    for _ in range(2):
        page.evaluate("document.body.classList.toggle('dark')")
        page.evaluate("Promise.allSettled(document.getAnimations().map((one) => one.finished))")
        found = Axe().run(page, ".screen", {"resultTypes": ["violations"]}).response["violations"]
        serious = [one for one in found if one["impact"] in ("serious", "critical")]
        assert [(one["id"], one["nodes"][0]["html"]) for one in serious] == []


def sign_in(url, openid, name):
    """Go through a Space's sign-in as `name`. Return the cookies, and the last response."""
    openid.next_user = name
    address, cookies = f"{url}/login/huggingface", {}
    for _ in range(3):  # the app, the provider, and the app's callback
        response = requests.get(address, cookies=cookies, allow_redirects=False)
        cookies |= response.cookies.get_dict()
        address = response.headers.get("Location")
    return cookies, response


class Reader:
    """Reads the screens' HTML and presses its buttons. `fields` holds what is typed in the page's fields."""

    def values(self):
        blank = {name: field.default for name, field in Choices.model_fields.items()}
        return list((blank | {"text": ""} | self.fields).values())

    def sees(self):
        return " ".join(lxml.html.fromstring(self.html()).text_content().split())

    def waits_for(self, text):
        for _ in range(1200):
            if text in (seen := self.sees()):
                return seen
            time.sleep(0.1)
        raise AssertionError(f"{text} never appeared in {seen}")

    def button(self, label):
        """Return the `data-` attributes of the first button with that label, or else whose label holds it."""
        found = lxml.html.fromstring(self.html()).xpath(
            "//button[normalize-space()=$label]", label=label
        ) or lxml.html.fromstring(self.html()).xpath("//button[contains(., $label)]", label=label)
        assert found, f"There is no {label} in {self.sees()}"
        return {name.removeprefix("data-"): value for name, value in found[0].items()}

    def press(self, label, **more):
        return self.click(**self.button(label), **more)


class Tab(Reader):
    """A browser tab of a page that is built in this process. Each new Tab is a restarted server."""

    def __init__(self, settings=None, name=None, **fields):
        from ui import page
        from ui.jobs import JobManager
        from ui.users import Users

        self.users = Users(settings or Settings.load())
        self.jobs = JobManager()
        self.name, self.token = name, "oauth"
        with mock.patch("gradio.routes.App.create_app"):  # it takes most of the time, and nothing is served
            built = page.build(self.users, self.jobs)
        events = {one.api_name: one for one in built.fns.values()}
        self.events = {name: one.fn for name, one in events.items()}
        self.components = events["catch_up"].outputs[:-1]
        self.reload()
        self.type(**fields)

    def call(self, event, *values, **data):
        login = SimpleNamespace(username=self.name, token=self.token) if self.name else None
        return self.events[event](login, login, SimpleNamespace(**data), *values)

    def reload(self):
        self.tab, self.known, self.fields = "run", {}, {}
        self.take(self.call("fill", self.known))
        self.call("unfold")
        self.call("check")

    def another(self):
        """Return a second browser tab of the same server."""
        (other := copy.copy(self)).reload()
        return other

    def take(self, updates):
        for name, field in zip(Choices.model_fields, self.components, strict=True):
            if "value" in updates.get(field, {}):
                self.fields[name] = updates[field]["value"]

    def type(self, **fields):
        self.fields |= fields
        self.call("keep", self.known, *self.values())
        self.call("check")

    def click(self, **click):
        self.call("act", self.known, *self.values(), click=click)
        self.take(self.call("catch_up", self.known))

    def upload(self, name, content):
        from gradio.utils import get_upload_folder

        (path := Path(get_upload_folder(), secrets.token_hex(5))).parent.mkdir(exist_ok=True)
        path.write_bytes(content)
        return {"name": name, "path": str(path)}

    def finish(self):
        """Wait until nothing is running, and return what is shown."""
        user = self.users.find(self.name)
        while self.jobs.running(user, "run") or self.jobs.running(user, "ask"):
            time.sleep(0.02)
        return self.sees()

    def html(self):
        screens = self.call("refresh", self.tab, {}, self.known).values()
        return f"<div>{' '.join(html for html in screens if isinstance(html, str))}</div>"


class Caller(Reader):
    """Calls a running app's API as the page does. Given a name, it first signs in to the Space."""

    def __init__(self, url, openid=None, name=None):
        self.url, self.cookies, self.session = url, {}, secrets.token_hex(5)
        self.headers, self.fields = {"X-Tab-Account": name or ""}, {}
        self.events = [event["api_name"] for event in requests.get(f"{url}/config").json()["dependencies"]]
        if name:
            self.cookies, _ = sign_in(url, openid, name)

    def get(self, path):
        return requests.get(self.url + path, cookies=self.cookies)

    def post(self, path, **content):
        return requests.post(self.url + path, cookies=self.cookies, headers=self.headers, **content)

    def upload(self, name, content):
        (path,) = self.post("/gradio_api/upload", files={"files": (name, content)}).json()
        return path

    def join(self, name, *data, **event):
        body = {"data": data, "fn_index": self.events.index(name), "session_hash": self.session}
        return self.post("/gradio_api/queue/join", json=body | {"event_data": event})

    def call(self, name, *data, **event):
        self.join(name, *data, **event).raise_for_status()
        stream = self.get(f"/gradio_api/queue/data?session_hash={self.session}").text
        done = next(line for line in stream.splitlines() if "process_completed" in line)
        return json.loads(done.removeprefix("data: "))["output"]

    def click(self, **click):
        return self.call("act", None, *self.values(), click=click)

    def start(self, action="run", **fields):
        self.fields |= {"depth": "minimal", **fields}
        return self.click(do=action)

    def html(self):
        self.session = secrets.token_hex(5)  # a new one is sent every screen
        screens = self.call("refresh", None, None, None)["data"]
        return f"<div>{' '.join(html for html in screens if isinstance(html, str))}</div>"
