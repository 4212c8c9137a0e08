"""Python's own checks, for what the kernel does not cover. They refuse actions as Python reports them.

They stop what a model writes by mistake or is simply told to do. They do not see what a compiled library
does by itself, and code that is written to defeat them can (docs/reference/security.md).
"""

import errno
import os
import shutil
import socket
import sys
from collections.abc import Callable
from pathlib import Path
from types import FrameType
from typing import Any
from urllib.parse import urlsplit

from agent.sandbox.confine.protection import DEVICES, Access

NO_PROGRAMS = "Programs cannot be started here"
NO_NATIVE_CODE = "Native code cannot be used here"
LISTED_PROGRAMS = ("stockfish",)
"""Python and pip can be used too, but the app runs those (../programs.py)."""

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_TRUNC | os.O_CREAT
_CHANGING_FILES = """
    os.remove os.rmdir os.mkdir os.rename os.truncate os.link os.chmod os.chown os.utime os.chflags
    os.setxattr os.removexattr shutil.rmtree _winapi.CreateFile _winapi.CreateJunction _winapi.CopyFile2
"""
_USING_THE_NETWORK = """
    socket.__new__ socket.connect socket.sendto socket.sendmsg
    socket.getaddrinfo socket.gethostbyname socket.gethostbyaddr socket.getnameinfo
"""
_STARTING_PROGRAMS = """
    os.system os.exec os.spawn os.posix_spawn os.startfile os.startfile/2 _winapi.CreateProcess
"""
# Each of these calls any native function, or reaches other processes, and reports nothing.
_NATIVE_MODULES = ("cffi", "_cffi_backend", "psutil", "_testcapi", "_testinternalcapi")
# These hold an interpreter of their own, where no check applies, so not even a library may load them.
_INTERPRETERS = ("_tkinter", "_interpreters", "_xxsubinterpreters")
# These act for whoever calls them.
_GO_BETWEENS = ("ctypes", "importlib", "_frozen_importlib", "_frozen_importlib_external")
_MAX_QUOTED_CHARS = 100
_SOCKETPAIR = socket.socketpair.__code__

Check = Callable[[tuple[Any, ...]], None]
"""Takes the arguments of one of Python's audit events, and raises to refuse the action."""


def guard_files_and_network(access: Access) -> None:
    """Refuse sockets, and files other than the workspace's and the installed software."""
    writable = [access.workspace]
    readable = writable + [path.resolve() for path in access.readable]

    def check_open(arguments: tuple[Any, ...]) -> None:
        name, _mode, flags = arguments
        if flags & _WRITING:
            _check_inside(name, writable)
        else:
            _check_inside(name, readable)

    def check_reading(arguments: tuple[Any, ...]) -> None:
        _check_inside(arguments[0], readable)

    def check_change(arguments: tuple[Any, ...]) -> None:
        for name in arguments[:2]:  # a rename or a link has two paths
            _check_inside(name, writable)

    def check_database(arguments: tuple[Any, ...]) -> None:
        name = os.fsdecode(arguments[0])
        if name.startswith("file:"):
            from urllib.request import url2pathname

            name = url2pathname(urlsplit(name).path)
        _check_inside(name, readable)

    checks: dict[str, Check] = {"open": check_open, "sqlite3.connect": check_database}
    checks |= dict.fromkeys(("os.listdir", "os.scandir"), check_reading)
    checks |= dict.fromkeys(_CHANGING_FILES.split(), check_change)
    checks |= dict.fromkeys(_USING_THE_NETWORK.split(), _refuse_network)
    if sys.platform == "win32":  # shutil.copy2 then opens both files, which is checked
        vars(sys.modules["_winapi"]).pop("CopyFile2", None)
    _add_checks(checks)


def guard_programs_and_native_code(access: Access) -> None:
    """Refuse unlisted programs, signals to other processes, and native code that no library asks for."""
    listed = {_find_program(name) for name in LISTED_PROGRAMS} - {None}

    def check_program(arguments: tuple[Any, ...]) -> None:
        program, command, folder, environment = arguments
        # Another folder or environment could make the same name load other code.
        if not program or folder or environment or _find_program(program) not in listed:
            _refuse_program((command,))

    def check_import(arguments: tuple[Any, ...]) -> None:
        name, compiled_file = arguments[:2]
        is_native = name in _NATIVE_MODULES and not _called_by_library(access)
        if is_native or name in _INTERPRETERS or _is_inside(compiled_file, [access.workspace]):
            raise ImportError(f"{NO_NATIVE_CODE}: {name}", name=name)

    def check_caller(_: tuple[Any, ...]) -> None:
        if not _called_by_library(access):
            raise PermissionError(NO_NATIVE_CODE)

    def check_library(arguments: tuple[Any, ...]) -> None:
        check_caller(arguments)
        name = arguments[0]
        if name and Path(os.fsdecode(name)).exists() and _is_inside(name, [access.workspace]):
            raise PermissionError(NO_NATIVE_CODE)

    checks: dict[str, Check] = {
        "subprocess.Popen": check_program,
        "os.putenv": _refuse_loader_variables,
        "os.kill": _refuse_signal,
        "os.killpg": _refuse_signal,
        "import": check_import,
        "ctypes.dlopen": check_library,
        "ctypes": check_caller,
        "winreg": check_caller,  # the registry holds the user's environment variables
        "_winapi.OpenProcess": check_caller,
        "sqlite3.enable_load_extension": check_caller,
    }
    checks |= dict.fromkeys(_STARTING_PROGRAMS.split(), _refuse_program)
    vars(sys.modules["subprocess"]).update(_USE_POSIX_SPAWN=False)  # so a listed program is checked only once
    _add_checks(checks)


def _add_checks(checks: dict[str, Check]) -> None:
    """Run each check at the audit event of its name, or at all events of a module if that is its name."""

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        module = event.partition(".")[0]
        check = checks.get(event) or checks.get(module)
        if check:
            check(arguments)

    sys.addaudithook(audit)


def _check_inside(name: object, folders: list[Path]) -> None:
    """Raise PermissionError for a path that is in none of the folders."""
    if not isinstance(name, str | bytes | os.PathLike):  # a descriptor, whose opening was checked
        return
    text = os.fsdecode(name)
    if text not in (os.devnull, ":memory:", *DEVICES) and not _is_inside(text, folders):
        raise PermissionError(errno.EACCES, "Permission denied", text)


def _is_inside(name: Any, folders: list[Path]) -> bool:
    if name is None:
        return False
    path = Path(os.fsdecode(name))
    is_on_another_host = path.drive.startswith("\\") and all(path.drive != folder.drive for folder in folders)
    if is_on_another_host:  # merely resolving it would have Windows log in there as the user
        return False
    path = Path(os.path.realpath(path))
    return any(path.is_relative_to(folder) for folder in folders)


def _find_program(name: Any) -> str | None:
    """Return the real path of the program that a command's first word would start."""
    path = shutil.which(os.fsdecode(name))
    if path is None:
        return None
    return os.path.realpath(path)


def _refuse_network(_: tuple[Any, ...]) -> None:
    # asyncio needs a pair of sockets. On Windows, that is a connection to this same process.
    if not any(frame.f_code is _SOCKETPAIR for frame in _callers()):
        raise PermissionError(errno.EPERM, "Operation not permitted")


def _refuse_program(arguments: tuple[Any, ...]) -> None:
    command = str(arguments[0])[:_MAX_QUOTED_CHARS]
    raise PermissionError(f"{NO_PROGRAMS}: {command}")


def _refuse_loader_variables(arguments: tuple[Any, ...]) -> None:
    if os.fsdecode(arguments[0]).startswith(("LD_", "DYLD_")):  # a listed program would load their library
        raise PermissionError(NO_NATIVE_CODE)


def _refuse_signal(arguments: tuple[Any, ...]) -> None:
    """Refuse to signal another process. If it is the sandbox's own, the app does so (sandbox_pools.py)."""
    if arguments[0] not in (0, os.getpid()):
        raise PermissionError(errno.EPERM, "Other processes cannot be signalled")


def _called_by_library(access: Access) -> bool:
    """Whether an installed library asked for the action, and not the model's code or one of its files."""
    for frame in _callers():
        module = str(frame.f_globals.get("__name__")).partition(".")[0]
        if module not in _GO_BETWEENS:
            file = Path(frame.f_code.co_filename)
            return file.is_absolute() and not file.is_relative_to(access.workspace)
    return False


def _callers() -> list[FrameType]:
    """Return the frames that led to the action being checked, the nearest first."""
    frames = []
    frame: FrameType | None = sys._getframe()
    while frame:
        if frame.f_globals is not globals():
            frames.append(frame)
        frame = frame.f_back
    return frames
