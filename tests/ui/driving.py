"""Starts app.py as a Space does, and uses it through its API."""

import contextlib
import json
import os
import secrets
import socket
import subprocess
import sys
import time
from pathlib import Path

import requests

APP = Path(__file__).parents[2] / "app.py"
# On a Space, Gradio opens a code-reloading port to every network. A test must not.
START = """
import os, runpy, sys
if os.environ.get("SYSTEM") == "spaces":
    import spaces.reloading
    spaces.reloading.start_reload_server = lambda **options: None
sys.path.insert(0, os.path.dirname(sys.argv[1]))
if url := os.environ.get("FAKE_PROVIDERS_URL"):  # a pasted key goes to the catalogue's address
    from agent.models.catalogue import providers
    for name, row in providers().items():
        providers()[name] = row.model_copy(update={"base_url": row.base_url and url, "key_check": ""})
runpy.run_path(sys.argv[1], run_name="__main__")
"""


@contextlib.contextmanager
def running_app(folder, port=0, **variables):
    """Start app.py, on a free port unless one is given. Yield its address and its process."""
    with socket.create_server(("127.0.0.1", port)) as free:
        port = free.getsockname()[1]
    own = {"GRADIO_SERVER_PORT": str(port), "GRADIO_TEMP_DIR": str(folder / "gradio")}
    command, url = [sys.executable, "-c", START, APP], f"http://127.0.0.1:{port}"
    with subprocess.Popen(command, cwd=folder, env=os.environ | own | variables) as process:
        try:
            while not _answers(url):
                assert process.poll() is None, "The app did not start."
                time.sleep(0.1)
            yield url, process
        finally:
            process.kill()


def _answers(url):
    with contextlib.suppress(requests.ConnectionError):
        return requests.get(f"{url}/config", timeout=60).ok
    return False


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


class Caller:
    def __init__(self, url, openid, name=None):
        self.url, self.cookies, self.session = url, {}, secrets.token_hex(5)
        self.headers = {"X-Tab-Account": name or ""}
        self.events = [event["api_name"] for event in requests.get(f"{url}/config").json()["dependencies"]]
        openid.next_user, address = name, f"{url}/login/huggingface"
        for _ in range(3 if name else 0):
            response = requests.get(address, cookies=self.cookies, allow_redirects=False)
            self.cookies |= response.cookies.get_dict()
            address = response.headers["Location"]

    def get(self, path):
        return requests.get(self.url + path, cookies=self.cookies)

    def post(self, path, **content):
        return requests.post(self.url + path, cookies=self.cookies, headers=self.headers, **content)

    def upload(self, name, content):
        (path,) = self.post("/gradio_api/upload", files={"files": (name, content)}).json()
        return path

    def join(self, name, *data):
        body = {"data": data, "fn_index": self.events.index(name), "session_hash": self.session}
        return self.post("/gradio_api/queue/join", json=body)

    def call(self, name, *data):
        self.join(name, *data).raise_for_status()
        stream = self.get(f"/gradio_api/queue/data?session_hash={self.session}").text
        done = next(line for line in stream.splitlines() if "process_completed" in line)
        return json.loads(done.removeprefix("data: "))["output"]

    def start(self, name="run", username="", model=""):
        return self.call(name, "course", 0, username, "", "google", "", model, "minimal", 0)

    def sees(self):
        self.session = secrets.token_hex(5)
        return json.dumps(self.call("refresh", "course", None, None), ensure_ascii=False)

    def waits_for(self, text):
        for _ in range(600):
            if text in (seen := self.sees()):
                return seen
            time.sleep(0.2)
        raise AssertionError(f"{text} never appeared in {seen}")
