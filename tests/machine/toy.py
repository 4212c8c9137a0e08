"""A tiny project with the real start.py, and a package index of tiny wheels, so that an install is quick."""

import io
import os
import shutil
import subprocess
import sys
import zipfile

from tests.command import ROOT
from tests.fakes.server import Reply

PYTHON = getattr(sys, "_base_executable", sys.executable)
PYPROJECT = """
[build-system]
requires = []
build-backend = "backend"
backend-path = ["."]

[project]
name = "gaia-agent"
version = "1"
dependencies = ["crate", "pyarrow", "av"]
optional-dependencies = {dev = ["uv", "ruler"]}
"""
BACKEND = """
import os, zipfile

def build_editable(folder, config_settings=None, metadata_directory=None):
    name = "gaia_agent-1-py3-none-any.whl"
    with zipfile.ZipFile(os.path.join(folder, name), "w") as wheel:
        wheel.writestr("gaia.pth", os.getcwd())
        wheel.writestr("gaia_agent-1.dist-info/METADATA", "Metadata-Version: 2.1\\nName: gaia-agent\\nVersion: 1")
        wheel.writestr("gaia_agent-1.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any")
        wheel.writestr("gaia_agent-1.dist-info/RECORD", "gaia.pth,,")
    return name
"""
COMMAND = "import crate, pathlib; print(crate.VERSION, pathlib.Path(__file__).parents[1].name)"


def wheel(name, version, tag="py3-none-any", main=""):
    """Return a wheel's file name and content."""
    info = f"{name}-{version}.dist-info"
    files = {
        f"{name}/__init__.py": f"VERSION = {version!r}",
        f"{name}/__main__.py": main,
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
        f"{info}/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n",
    }
    files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in [*files, f"{info}/RECORD"])
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for path, text in files.items():
            archive.writestr(path, text)
    return f"{name}-{version}-{tag}.whl", content.getvalue()


def tools():
    """Return wheels of what start.py asks for first. This `uv` runs the real one."""
    from uv import find_uv_bin

    main = f"import subprocess, sys; sys.exit(subprocess.call([{find_uv_bin()!r}, *sys.argv[1:]]))"
    return [wheel("uv", "0.99", main=main), wheel("pysocks", "1")]


def libraries():
    return [wheel("crate", "1"), wheel("crate", "2"), wheel("pyarrow", "1"), wheel("av", "1")]


class Index:
    """A handler for `serve`. A package in `refused` is answered with that status."""

    def __init__(self, *wheels):
        self.files = dict(wheels)
        self.refused = {}

    def __call__(self, request):
        name = request.path.strip("/").rpartition("/")[2]
        if name in self.refused:
            return Reply(status=self.refused[name])
        if name in self.files:
            return self.files[name]
        links = [f'<a href="/files/{file}">{file}</a>' for file in self.files if file.startswith(f"{name}-")]
        return "".join(links) or Reply(status=404)


class Project:
    """The project's folder. `variables` is all that start.py knows of any index, proxy or certificate."""

    def __init__(self, folder):
        self.folder = folder
        shutil.copytree(ROOT / "machine", folder / "machine")
        shutil.copy(ROOT / "start.py", folder)
        (folder / "cli").mkdir()
        (folder / "cli" / "__main__.py").write_text(COMMAND)
        (folder / "backend.py").write_text(BACKEND)
        (folder / "pyproject.toml").write_text(PYPROJECT)
        (folder / "requirements.txt").write_text("av==1\ncrate==1\npyarrow==1\npysocks==1\n")
        self.variables = {"PIP_CONFIG_FILE": os.devnull, "PIP_RETRIES": "0", "UV_NO_CONFIG": "1"}

    @property
    def venv(self):
        return self.folder / ".venv"

    @property
    def python(self):
        return self.venv / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

    def environment(self):
        words = ("PIP_", "UV_", "_PROXY", "SSL_CERT", "CA_BUNDLE")
        kept = {
            name: value for name, value in os.environ.items() if not any(w in name.upper() for w in words)
        }
        return kept | self.variables

    def launch(self, *arguments, python=PYTHON):
        command = [python, self.folder / "start.py", *arguments]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(command, env=self.environment(), text=True, errors="replace", **pipes)

    def start(self, *arguments, python=PYTHON):
        """Run start.py, and return what the command printed. What the set-up said is in `said`."""
        with self.launch(*arguments, python=python) as process:
            printed, self.said = process.communicate()
        return printed.strip()

    def installed(self):
        return {info.name.partition("-")[0]: info for info in self.venv.glob("**/site-packages/*.dist-info")}

    def pip_install(self, name):
        subprocess.run([self.python, "-m", "pip", "install", "-q", name], env=self.environment(), check=True)
