"""A private Hub dataset that can be written to. Like the Hub, it refuses a commit whose parent is stale."""

import base64
import hashlib
import io
import json
import threading
import zipfile

from tests.fakes.course import HF_TOKEN
from tests.fakes.server import Reply


class FakeDataset:
    def __init__(self):
        self.history = [{}]
        self.private = True
        self.exists = False
        self.is_down = False
        self.downloads = 0
        self.before_commit = lambda: None
        self.answering = threading.Event()
        """While it is clear, every request hangs."""
        self.answering.set()

    @property
    def files(self):
        return self.history[-1]

    @property
    def commits(self):
        return len(self.history) - 1

    def put(self, name, content):
        self.exists = True
        self.history.append(self.files | {name: content})

    def answers(self):
        """Return how many answers each ZIP holds, by its name without folder or suffix."""
        found = {}
        for name, content in self.files.items():
            with zipfile.ZipFile(io.BytesIO(content)) as packed:
                logs = [packed.read(inner) for inner in packed.namelist() if inner.endswith("/results.jsonl")]
            rows = map(json.loads, b"".join(logs).splitlines())
            found[name.split("/")[-1][:-4]] = len({row["task_id"] for row in rows if row["prediction"]})
        return found

    def __call__(self, request):
        self.answering.wait(300)
        url = f"http://{request.headers['Host']}/datasets/me/runs"
        if self.is_down:
            return Reply({"error": "Service unavailable"}, 503)
        if request.headers.get("Authorization") != f"Bearer {HF_TOKEN}":
            return Reply({"error": "Invalid credentials"}, 401)
        if request.path == "/api/repos/create":
            self.exists = True
            return {"url": url}
        if not self.exists or "/me/runs" not in request.path:
            return Reply({"error": "Repository not found"}, 404, {"X-Error-Code": "RepoNotFound"})
        if "/preupload/" in request.path:
            plain = {"uploadMode": "regular", "shouldIgnore": False}
            return {"files": [{"path": file["path"], **plain} for file in request.json["files"]]}
        if "/commit/" in request.path:
            return self._commit(request, url)
        if "/resolve/" in request.path:
            commit, _, name = request.path.partition("/resolve/")[2].partition("/")
            content = self.history[int(commit)][name]
            self.downloads += request.method == "GET"
            return Reply(content, 200, {"ETag": _blob_id(content), "X-Repo-Commit": commit})
        siblings = [{"rfilename": name, "blobId": _blob_id(content)} for name, content in self.files.items()]
        return {"id": "me/runs", "sha": self._head(), "private": self.private, "siblings": siblings}

    def _commit(self, request, url):
        self.before_commit()
        header, *lines = map(json.loads, request.body.splitlines())
        if header["value"].get("parentCommit", self._head()) != self._head():
            return Reply({"error": "A commit has happened since."}, 412)
        files = dict(self.files)
        for line in lines:
            if line["key"] == "file":
                files[line["value"]["path"]] = base64.b64decode(line["value"]["content"])
            else:
                del files[line["value"]["path"]]
        self.history.append(files)
        return {"commitUrl": f"{url}/commit/{self._head()}", "commitOid": self._head()}

    def _head(self):
        return f"{self.commits:040}"


def _blob_id(content):
    return hashlib.sha1(f"blob {len(content)}\0".encode() + content).hexdigest()
