"""Confines this process on macOS with Seatbelt, which covers files, the network and other processes."""

import ctypes
import os
import socket
from pathlib import Path

from agent.sandbox.confine.protection import DEVICES, Access, Protection, is_refused

_FIXED_RULES = """
(version 1)
(deny default)

; Programs may be started. They inherit these rules.
(allow process-exec process-fork)
(allow signal (target same-sandbox))

; The app's environment holds keys. Both process-info and an open sysctl-read would show it.
(deny process-info*)
(allow process-info* (target same-sandbox))
(allow sysctl-read
  (sysctl-name-prefix "hw.")
  (sysctl-name-prefix "machdep.cpu.")
  (sysctl-name-prefix "kern.os")
  (sysctl-name-prefix "kern.max")
  (sysctl-name-prefix "sysctl.proc_")
  (sysctl-name "kern.argmax")
  (sysctl-name "kern.hostname")
  (sysctl-name "kern.secure_kernel")
  (sysctl-name "kern.sysv.semmns")
  (sysctl-name "kern.usrstack64")
  (sysctl-name "kern.version")
  (sysctl-name "vm.loadavg"))

; The locks of process pools, and the look-up of the user's name. No other system service can be reached.
(allow ipc-posix-sem)
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))

; Following a path needs each folder's metadata. A new program reads the root folder and its own descriptors.
(allow file-read-metadata)
(allow file-read-data (literal "/") (subpath "/dev/fd"))
(allow file-write-data (subpath "/dev/fd"))
"""


def profile(access: Access) -> tuple[str, dict[str, str]]:
    """Return Seatbelt's rules, and the paths that they refer to by name, so that none needs quoting."""
    rules = [_FIXED_RULES]
    paths: dict[str, str] = {}

    def allow(operations: str, path: Path) -> None:
        name = f"PATH_{len(paths)}"
        paths[name] = os.path.realpath(path)  # Seatbelt sees /private/var where we say /var
        rules.append(f'(allow {operations} (subpath (param "{name}")))')

    allow("file-read* file-write* file-map-executable", access.workspace)
    for device in DEVICES:
        allow("file-read* file-write-data", Path(device))
    for path in access.readable:
        allow("file-read* file-map-executable", path)
    return "\n".join(rules), paths


def _apply_seatbelt(access: Access) -> None:
    rules, paths = profile(access)
    strings: list[bytes | None] = []
    for name, path in paths.items():
        strings += [os.fsencode(name), os.fsencode(path)]
    strings.append(None)  # ends the list
    parameters = (ctypes.c_char_p * len(strings))(*strings)
    no_flags = ctypes.c_uint64(0)
    error = ctypes.c_char_p()
    start_sandbox = ctypes.CDLL(None).sandbox_init_with_parameters
    if start_sandbox(rules.encode(), no_flags, parameters, ctypes.byref(error)) != 0:
        raise OSError(error.value)


def _seatbelt_holds(_: Access) -> bool:
    def listen() -> None:
        with socket.socket() as server:
            server.bind(("127.0.0.1", 0))

    return is_refused(lambda: list(Path("/Users").iterdir())) and is_refused(listen)


PROTECTIONS = {"seatbelt": Protection(_apply_seatbelt, _seatbelt_holds)}
