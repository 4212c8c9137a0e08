"""Recognises what the sandbox refused in a step, and says what to do instead (`refused` in prompts.yaml)."""

import re
from dataclasses import dataclass
from pathlib import Path

from agent.runtime.prompts import render
from agent.sandbox.confine.python_guard import NO_NATIVE_CODE, NO_PROGRAMS
from agent.sandbox.interpreter import StepOutput
from agent.sandbox.level import level
from settings import Settings

_OUTPUT_CHARS = 4000  # only the end of a step's output is searched

# Patterns for the code.
_STARTS_PROGRAMS = r"\bsubprocess\b|\b(system|popen)\("
_SOCKET_LIBRARY = r"\b(socket|ftplib|smtplib|imaplib|aiohttp|websockets?|dns|whois|open_connection)\b"
_SYSTEM_INSTALLER = r"\b(apt|apt-get|conda) .{0,200}install\b"
_DOWNLOADER = r"""["'] *(curl|wget)(["'] *,| +(?!--version|--help))"""  # at the start of a command

# Patterns for what a step printed or raised.
_NO_SOCKET = r"\[Errno 1\] Operation not permitted(?!:)|name resolution|Name or service not known"
_PROGRAM_HAS_NO_SOCKET = rf"Could not resolve host|unable to resolve host|{_NO_SOCKET}"
_LOCAL_PROGRAM_DENIED = r"(Permission denied: '|sh: .{0,100})\./\S{1,200}('|: Permission denied)"
_SHELL_LINE_IN_PYTHON = r"(?m)^[ \t]+[!%]\w.*\n.*\nSyntaxError"
_MISSING_MODULE = r"(?m)^ModuleNotFoundError: No module named '\w+'$|optional dependency"
_DENIED = "(?:Permission denied|Operation not permitted)"  # Seatbelt gives the second
# Python quotes the path after these words. A program, such as cat, puts it before them.
_DENIED_PATH = rf"{_DENIED}: '([^']+)'|(?<![\w.])(/[^\s:']{{0,300}}+)'?: {_DENIED}"


@dataclass(frozen=True)
class _Sign:
    """How a refusal is recognised. Both patterns must match."""

    hint: str
    in_output: str
    in_code: str = ""


_SIGNS = [
    _Sign("no_programs", NO_PROGRAMS),
    _Sign("no_native_code", NO_NATIVE_CODE),
    _Sign("manager", _NO_SOCKET, in_code=r"\bManager\("),
    _Sign("manager", r"Permission denied: '/psm_", in_code=r"shared_memory"),
    _Sign("network", _NO_SOCKET, in_code=_SOCKET_LIBRARY),
    _Sign("network", r"(?m)^socket\.gaierror: "),
    _Sign("program_network", _PROGRAM_HAS_NO_SOCKET, in_code=_STARTS_PROGRAMS),
    _Sign("own_program", _LOCAL_PROGRAM_DENIED, in_code=_STARTS_PROGRAMS),
    _Sign("system_packages", r"(?i)permission denied|not found|not permitted", in_code=_SYSTEM_INSTALLER),
    _Sign("memory", r"(?m)^[\w.]*MemoryError\b|^Python was restarted because .*memory"),
    _Sign("disk", r"\[Errno 27\] File too large|Python was restarted because its files passed"),
    _Sign("processes", r"Python was restarted because it started more than"),
    _Sign("input", r"EOFError: EOF when reading a line", in_code=r"\binput\("),
    _Sign("notebook", _SHELL_LINE_IN_PYTHON),
]


def hints(code: str, earlier_code: str, step: StepOutput, workspace: Path, settings: Settings) -> list[str]:
    """Return the advice that applies to this step."""
    error = step.error or ""
    # The output counts too, since code often catches an error and prints it.
    output = f"{step.output[-_OUTPUT_CHARS:]}\n{error}"

    names = _matching_hints(output, code, earlier_code)
    if _runs_a_downloader(code) and "no_programs" not in names:  # `curl -s` fails without a word
        names.append("program_network")

    denial_is_explained = "manager" in names or "system_packages" in names
    for path in _denied_paths(output):
        is_outside = path.is_absolute() or ".." in path.parts
        is_the_codes_doing = bool(error) or str(path) in f"{earlier_code}\n{code}"
        if path.is_relative_to(workspace):
            names.append("own_program")
        elif is_outside and is_the_codes_doing and not denial_is_explained:
            names.append("outside")

    if re.search(_MISSING_MODULE, error):
        names.append("module")
    return [advice(name, settings) for name in dict.fromkeys(names)]


def advice(name: str, settings: Settings) -> str:
    """Return the text of that name under `refused`, fitted to what the code may do on this machine."""
    restricted = level().restricts(settings)
    packages = level().allowed_packages(settings)
    return render(f"refused.{name}", settings=settings, restricted=restricted, packages=packages)


def _matching_hints(output: str, code: str, earlier_code: str) -> list[str]:
    """Return the hints of the signs that match. The cause may be in a function of an earlier step."""
    signs = [sign for sign in _SIGNS if re.search(sign.in_output, output)]
    for source in (code, earlier_code):
        names = [sign.hint for sign in signs if re.search(sign.in_code, source)]
        if names:
            return names
    return []


def _runs_a_downloader(code: str) -> bool:
    return bool(re.search(_DOWNLOADER, code) and re.search(_STARTS_PROGRAMS, code))


def _denied_paths(output: str) -> list[Path]:
    return [Path(quoted or bare) for quoted, bare in re.findall(_DENIED_PATH, output)]
