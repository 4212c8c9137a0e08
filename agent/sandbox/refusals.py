"""Recognises what the sandbox refused in a step, and says what to do instead (`refused` in prompts.yaml)."""

import re
from pathlib import Path

from agent.runtime.prompts import render
from agent.sandbox.confine.python_guard import NO_NATIVE_CODE, NO_PROGRAMS
from agent.sandbox.interpreter import StepOutput
from agent.sandbox.level import level
from settings import Settings

_OUTPUT_CHARS = 4000
_STARTS_PROGRAMS = r"\bsubprocess\b|\b(system|popen)\("
_SOCKET_LIBRARY = r"\b(socket|ftplib|smtplib|imaplib|aiohttp|websockets?|dns|whois|open_connection)\b"
_NO_SOCKET = r"\[Errno 1\] Operation not permitted(?!:)|name resolution|Name or service not known"

_SIGNS = [
    # The hint; what the step's error or output must hold; what its code must hold.
    ("no_programs", NO_PROGRAMS, ""),
    ("no_native_code", NO_NATIVE_CODE, ""),
    ("manager", _NO_SOCKET, r"\bManager\("),
    ("manager", r"Permission denied: '/psm_", r"shared_memory"),
    ("network", _NO_SOCKET, _SOCKET_LIBRARY),
    ("network", r"(?m)^socket\.gaierror: ", ""),
    ("program_network", r"Could not resolve host|unable to resolve host|" + _NO_SOCKET, _STARTS_PROGRAMS),
    (
        "own_program",
        r"(Permission denied: '|sh: .{0,100})\./\S{1,200}('|: Permission denied)",
        _STARTS_PROGRAMS,
    ),
    (
        "system_packages",
        r"(?i)permission denied|not found|not permitted",
        r"\b(apt|apt-get|conda) .{0,200}install\b",
    ),
    ("memory", r"(?m)^[\w.]*MemoryError\b|^Python was restarted because .*memory", ""),
    ("disk", r"\[Errno 27\] File too large|Python was restarted because its files passed", ""),
    ("processes", r"Python was restarted because it started more than", ""),
    ("input", r"EOFError: EOF when reading a line", r"\binput\("),
    ("notebook", r"(?m)^[ \t]+[!%]\w.*\n.*\nSyntaxError", ""),
]
_DOWNLOADER = r"""["'] *(curl|wget)(["'] *,| +(?!--version|--help))"""
_DENIED = "(?:Permission denied|Operation not permitted)"  # Seatbelt gives the second
_DENIED_PATH = rf"{_DENIED}: '([^']+)'|(?<![\w.])(/[^\s:']{{0,300}}+)'?: {_DENIED}"


def hints(code: str, earlier_code: str, step: StepOutput, workspace: Path, settings: Settings) -> list[str]:
    """Return the advice that applies to this step."""
    # The output counts too, since code often catches an error and prints it.
    text, all_code = f"{step.output[-_OUTPUT_CHARS:]}\n{step.error or ''}", f"{earlier_code}\n{code}"
    signs = [(name, needs) for name, sign, needs in _SIGNS if re.search(sign, text)]
    found = [name for name, needs in signs if re.search(needs, code)]
    found = found or [name for name, needs in signs if re.search(needs, earlier_code)]  # in a function, say
    downloads = re.search(_DOWNLOADER, code) and re.search(_STARTS_PROGRAMS, code)
    if downloads and "no_programs" not in found:  # `curl -s` fails without a word
        found.append("program_network")
    for path in (Path(quoted or bare) for quoted, bare in re.findall(_DENIED_PATH, text)):
        if path.is_relative_to(workspace):
            found.append("own_program")
        elif (path.is_absolute() or ".." in path.parts) and not {"manager", "system_packages"} & set(found):
            found += ["outside"] if step.error or str(path) in all_code else []
    if re.search(r"(?m)^ModuleNotFoundError: No module named '\w+'$|optional dependency", step.error or ""):
        found.append("module")
    return [advice(name, settings) for name in dict.fromkeys(found)]


def advice(name: str, settings: Settings) -> str:
    """Return the text of that name under `refused`, fitted to what the code may do on this machine."""
    restricted = level().restricts(settings)
    packages = level().allowed_packages(settings)
    return render(f"refused.{name}", settings=settings, restricted=restricted, packages=packages)
