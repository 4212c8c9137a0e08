"""A Space on the Hub, which can be created and uploaded to."""

import base64
import hashlib
import json

from tests.fakes.course import HF_TOKEN
from tests.fakes.server import Reply


class FakeSpace:
    """The Hub's routes for one Space. `plan` is "paid", "free", or "new" for a free account under 30 days."""

    def __init__(self, name="me/agent"):
        self.name = name
        self.created = None
        self.plan = "paid"
        self.files, self.secrets, self.variables, self.large = {}, {}, {}, {}
        self.ignored = set()

    def __call__(self, request):
        if request.path.startswith("/large/"):
            self.large[hashlib.sha256(request.body).hexdigest()] = request.body
            return {}
        if request.headers.get("Authorization") != f"Bearer {HF_TOKEN}":
            return Reply({"error": "Invalid credentials"}, 401)
        if request.path.endswith("/lfs/objects/batch"):
            upload = {"upload": {"href": f"http://{request.headers['Host']}/large/"}}
            return {"objects": [one | {"actions": upload} for one in request.json["objects"]]}
        route = request.path.removeprefix("/api/").removeprefix(f"spaces/{self.name}/").split("/")[0]
        if route == "repos":
            return self.create(request)
        if route == "spaces" and self.created:
            return {"id": self.name, "sdk": self.created["sdk"]}
        if route == "tree":
            return [{"type": "file", "path": name, "size": 1, "oid": "0"} for name in self.files]
        if route == "preupload":
            return {"files": [self.upload_mode(file) for file in request.json["files"]]}
        if route == "commit":
            return self.commit(request)
        if route == "settings":
            self.created |= request.json
            return {}
        if route in ("secrets", "variables"):
            getattr(self, route)[request.json["key"]] = request.json["value"]
            return {}
        return {} if route == "validate-yaml" else Reply({"error": "Not found"}, 404)

    def create(self, request):
        is_free_zerogpu = self.plan == "free" and request.json.get("hardware")
        if not (self.plan == "paid" or request.json["sdk"] == "static" or is_free_zerogpu):
            return Reply({"error": "Payment required"}, 402)
        self.created = request.json
        return {"url": f"http://{request.headers['Host']}/spaces/{self.name}"}

    def upload_mode(self, file):
        mode = "lfs" if b"\0" in base64.b64decode(file["sample"]) else "regular"
        return {"path": file["path"], "uploadMode": mode, "shouldIgnore": file["path"] in self.ignored}

    def commit(self, request):
        for line in map(json.loads, request.body.splitlines()):
            value = line["value"]
            if line["key"] == "file":
                self.files[value["path"]] = base64.b64decode(value["content"])
            elif line["key"] == "lfsFile":
                self.files[value["path"]] = self.large[value["oid"]]
            elif line["key"] == "deletedFile":
                del self.files[value["path"]]
        return {
            "commitUrl": f"http://{request.headers['Host']}/spaces/{self.name}/commit/1",
            "commitOid": "1",
        }
