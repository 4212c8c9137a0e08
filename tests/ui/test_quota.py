"""What visitors may fill of a Space's disk."""

import time
import zipfile
from pathlib import Path

import pytest
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.responses import PlainTextResponse
from starlette.routing import Route
from starlette.testclient import TestClient

from harness.store.archive import unpack
from harness.store.run_folder import RunFolder
from settings import Settings, UserError
from ui import disk_quota
from ui.jobs import Job, JobManager
from ui.routes import PrivateRoutes
from ui.state import UserState
from ui.users import User
from ui.wording import explain

MB = 2**20


def user(name="visitor", trusted=False):
    Path(name).mkdir(exist_ok=True)
    return User(name, trusted, Settings(runs_dir=name), UserState())


def run_job(jobs, who, do):
    jobs.start("run", job := Job(who, RunFolder(who.settings.runs_dir / "run"), do))
    while job.running:
        time.sleep(0.02)
    return job


@pytest.fixture(autouse=True)
def small(monkeypatch):
    for name, value in {"RUNS_MB": 1, "UPLOADS_MB": 2, "ALL_UPLOADS_MB": 3, "VISITORS_KEPT": 2}.items():
        monkeypatch.setattr(disk_quota, name, value)


@pytest.mark.parametrize("trusted", [False, True])
def test_a_visitors_run_is_stopped_when_it_fills_their_quota(trusted, monkeypatch):
    monkeypatch.setattr("ui.jobs._QUOTA_CHECK_SECONDS", 0.02)

    def fill(job):
        Path("visitor/trace").write_bytes(bytes(2 * MB))
        job.stop.wait(0.3 if trusted else 60)

    job = run_job(JobManager(), user(trusted=trusted), fill)
    assert (job.stop.is_set(), "fill the 1 MB" in job.problem) == (not trusted, not trusted)


def test_an_uploaded_run_must_fit_in_what_is_left():
    with zipfile.ZipFile("run.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("run.json", '{"format": 1, "source": "course"}')
        archive.writestr("large", bytes(2 * MB))
    with pytest.raises(UserError, match="room for a run of 1 MB"):
        unpack(Path("run.zip"), Path("visitor"), JobManager().admit(user()))
    assert not list(Path("visitor").iterdir())


def test_the_longest_absent_visitor_makes_way():
    jobs = JobManager()
    for name in ("owner", "a", "b", "a", "c"):
        jobs.admit(user(name, trusted=name == "owner"))
    assert [name for name in ("owner", "a", "b", "c") if Path(name).exists()] == ["owner", "a", "c"]


def test_a_visitor_is_told_what_they_can_change():
    problem = "The step took too long. Raise STEP_TIMEOUT_SECONDS."
    assert "duplicate this Space" in explain(user(), problem)
    assert "variables in this Space's settings" in explain(user(trusted=True), problem)
    assert explain(user(), "Check GROQ_API_KEY.") == "Check “API key” under Set-up."


def test_a_visitor_is_warned_before_their_runs_are_deleted(monkeypatch):
    monkeypatch.setattr(disk_quota, "VISITORS_KEPT", 7)
    jobs = JobManager()
    for name in "abc":
        jobs.admit(user(name))
    assert [jobs.quota.is_nearly_evicted(user(name)) for name in "abc"] == [True, False, False]


def test_uploads_are_bounded_for_each_visitor_and_for_all(monkeypatch):
    class Users:
        def of_request(self, request):
            return self.current

    async def store(request):
        return PlainTextResponse(str(len(await request.body())))

    users = Users()
    guard = Middleware(PrivateRoutes, users, disk_quota.DiskQuota())
    client = TestClient(Starlette(routes=[Route("/upload", store, methods=["POST"])], middleware=[guard]))

    def upload(name, content):
        users.current = user(name, trusted=name == "owner")
        return client.post("/upload", content=content).status_code

    assert [upload("a", bytes(MB)) for _ in range(3)] == [200, 200, 403]
    assert upload("b", iter([bytes(MB), bytes(MB)])) == 413  # sent with no length
    assert [upload(name, bytes(MB)) for name in ("b", "c", "owner")] == [200, 403, 200]
    later = disk_quota._period() + 3
    monkeypatch.setattr(disk_quota, "_period", lambda: later)
    assert upload("a", bytes(MB)) == 200
