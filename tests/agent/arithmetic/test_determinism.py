import os
import subprocess
from pathlib import Path

from harness.store.run_folder import RunFolder
from tests.command import COMMAND


def timeless(record):
    return {key: value for key, value in record.items() if key not in ("time", "seconds", "latency_seconds")}


def test_two_runs_give_identical_answers_and_traces_apart_from_times():
    command = [*COMMAND, "run", "--solver", "arithmetic"]
    runs = []
    for seed in ("1", "2"):
        environment = os.environ | {"PYTHONHASHSEED": seed}
        subprocess.run(
            [*command, "--source", "arithmetic", "--out", seed], env=environment, capture_output=True
        )
        folder = RunFolder(Path(seed))
        rows = folder.rows().items()
        runs.append(
            {key: [timeless(row.model_dump()), *map(timeless, folder.events(key))] for key, row in rows}
        )
    assert len(runs[0]) == 30
    assert runs[0] == runs[1]
