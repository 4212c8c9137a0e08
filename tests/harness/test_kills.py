"""Real processes, really killed."""

import json
import os
import random
import re
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from harness.store.run_folder import RunFolder
from tests.fakes.model import code, final, text_of

pytestmark = pytest.mark.heavy

# Dask finds its own address by pointing a socket at a public one. These processes stay on loopback.
LOOPBACK = "import distributed.comm.inproc as inproc; inproc.get_ip = lambda: '127.0.0.1'\n"
CLI = "import sys, cli; sys.exit(cli.main())"
DASK = "from dask.__main__ import main; main()"


@pytest.fixture
def start(request):
    def launch(program, fake, *arguments):
        fakes = dict.fromkeys(("HF_ENDPOINT", "SCORING_API_URL"), fake.server.url) | fake.environment()
        own = {"PYTHONPATH": str(Path(__file__).parents[2]), "SEARCH_BACKENDS": "searxng"}
        process = subprocess.Popen([sys.executable, "-c", program, *arguments], env=os.environ | fakes | own)
        request.addfinalizer(lambda: (process.kill(), process.wait()))
        return process

    return launch


def recorded():
    path = Path("run/results.jsonl")
    lines = path.read_text().split("\n")[:-1] if path.exists() else []
    return [json.loads(line)["task_id"] for line in lines]


def test_twenty_kills_lose_no_task_and_record_none_twice(start, model):
    asked, chance, ids = threading.Event(), random.Random(5), [f"t{n}" for n in range(70)]
    allowed = threading.Semaphore(0)

    def answer(body):
        asked.set()
        while not (allowed.acquire(timeout=0.05) or last.is_set()):
            pass
        return final(re.search(r"Say (t\d+)", text_of(body))[1])

    last, fake = threading.Event(), model(answer)
    Path("q.csv").write_text("id,question,answer\n" + "".join(f"{id_},Say {id_},{id_}\n" for id_ in ids))
    command = (CLI, fake, "run", "--source", "q.csv", "--out", "run", "--concurrency", "3")
    for _ in range(20):
        asked.clear()
        process, before = start(*command), recorded()
        allowed.release(3)  # so that work is left for every kill, however fast the machine
        assert asked.wait(120)
        time.sleep(chance.uniform(0, 0.8))
        assert process.poll() is None
        process.kill()
        process.wait()
        assert recorded()[: len(before)] == before
    finished, calls = recorded(), len(fake.bodies)
    last.set()
    assert start(*command).wait(300) == 0
    assert sorted(recorded()) == sorted(ids)
    assert finished and not {re.search(r"Say (t\d+)", text_of(b))[1] for b in fake.bodies[calls:]} & {
        *finished
    }
    assert all(row.correct for row in RunFolder(Path("run")).rows().values())


def test_killing_one_of_two_dask_workers_loses_nothing(start, model):
    pytest.importorskip("distributed")
    both_busy, killed = threading.Semaphore(0), threading.Event()

    def answer(body):
        both_busy.release()
        killed.wait(120)
        return code("final_answer(open('f.txt').read())")

    fake, host = (
        model(answer),
        ("--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"),
    )
    start(LOOPBACK + DASK, fake, "scheduler", *host, "--port", "0", "--scheduler-file", "s.json")
    worker = ("worker", *host, "--scheduler-file", "s.json", "--no-nanny", "--nthreads", "1")
    workers = [start(LOOPBACK + DASK, fake, *worker) for _ in range(2)]
    ready = "import distributed; distributed.Client(scheduler_file='s.json').wait_for_workers(2)"
    assert start(LOOPBACK + ready, fake).wait(120) == 0
    Path("f.txt").write_text("plum")
    Path("q.csv").write_text(
        "id,question,answer,file\n" + "".join(f"{n},Read,plum,f.txt\n" for n in range(6))
    )
    address = json.loads(Path("s.json").read_text())["address"]
    run = start(LOOPBACK + CLI, fake, "run", "--source", "q.csv", "--out", "run", "--scheduler", address)
    assert both_busy.acquire(timeout=120) and both_busy.acquire(timeout=120)
    workers[0].kill()
    killed.set()
    assert run.wait(120) == 0
    folder = RunFolder(Path("run"))
    assert sorted(recorded()) == list("012345")
    assert all(row.correct for row in folder.rows().values())
    assert all([event["type"] for event in folder.events(id_)].count("answer") == 1 for id_ in "012345")
