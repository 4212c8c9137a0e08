import json
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.heavy
def test_the_gateways_sdk_version_drives_both(processes, tmp_path):
    python = tmp_path / "old" / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "old"], check=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", "a2a-sdk==0.3.22"], check=True)

    def drive(*arguments):
        command = [python, "-I", Path(__file__).with_name("old_client.py"), *arguments]
        return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)

    green, purple = processes
    for mode in ("stream", "block"):
        answer = drive(purple, "What is 6 times 7?", mode)
        assert (answer["sdk"], answer["state"], answer["parts"][0]["text"]) == ("0.3.22", "completed", "42")
        assert (answer["events"] > 1) == (mode == "stream")
        result = drive(green, json.dumps({"participants": {"agent": purple}, "config": {}}), mode)
        assert (result["state"], result["parts"][1]["data"]["summary"]["score"]["right"]) == ("completed", 26)
        assert drive(green, "{}", mode)["state"] == "rejected"
