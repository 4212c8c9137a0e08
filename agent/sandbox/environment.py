"""The software that a confined process may read, and its environment variables."""

import mimetypes
import os
import site
import sys
import sysconfig
import zoneinfo
from pathlib import Path

# Not all of /usr or /etc: applications and their secrets get installed there too.
_SYSTEM = """
    /bin /sbin /lib /lib32 /lib64 /usr/bin /usr/sbin /usr/lib /usr/lib64 /usr/libexec /usr/share /usr/include
    /usr/local/bin /usr/local/lib /usr/local/share /etc/alternatives /etc/fonts /etc/ld.so.cache
    /etc/localtime /etc/os-release /proc/cpuinfo /proc/meminfo /proc/self/maps
    /usr/games /etc/debian_version /sys/devices/system/cpu
"""
# With the folders of Homebrew and MacPorts that hold Python's libraries, but not their `etc` or `var`.
_MACOS = """
    /System/Library /System/Cryptexes /System/Volumes/Preboot/Cryptexes /Library/Apple /Library/Fonts
    /Library/Developer/CommandLineTools /private/var/db/dyld /private/var/db/timezone /private/var/select
    /opt/homebrew/Cellar /opt/homebrew/opt /opt/homebrew/bin /opt/homebrew/lib
    /usr/local/Cellar /usr/local/opt /opt/local/bin /opt/local/lib /opt/local/libexec
"""
_PROGRAMS = "/usr/local/bin:/usr/bin:/bin:/usr/games:/opt/homebrew/bin"  # the last two can have Stockfish
_PARTS_OF_PYTHON = ("bin", "lib", "DLLs", "tcl", "Library", "Python", "Resources")
_SCRATCH_VARIABLES = ("HOME", "USERPROFILE", "TMPDIR", "TEMP", "TMP", "MPLCONFIGDIR")
_INHERITED = ("SYSTEMROOT", "WINDIR", "COMSPEC", "PATHEXT", "LD_LIBRARY_PATH", "OPENBLAS_CORETYPE")


def installed_software() -> list[str]:
    """Return the paths of Python and the system's programs. sys.path is not used: it can hold the `.env`."""
    paths = _python_paths()
    for folder in zoneinfo.TZPATH:
        paths.append(os.path.realpath(folder))
    for file in mimetypes.knownfiles:  # openpyxl cannot be imported if one exists and is closed
        paths.append(str(file))
    if sys.platform == "win32":
        return [*paths, os.environ["SYSTEMROOT"]]
    if sys.platform == "darwin":
        paths += _MACOS.split()
    return paths + _SYSTEM.split()


def _python_paths() -> list[str]:
    """Return the paths of this Python and its packages, but not the folders that hold them."""
    paths = [sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib", "scripts")]
    for folder in site.getsitepackages():
        if folder not in (sys.prefix, sys.base_prefix):
            paths.append(folder)
    if site.ENABLE_USER_SITE:
        paths.append(site.getusersitepackages())
    for name in _PARTS_OF_PYTHON:
        paths.append(str(Path(sys.base_prefix, name)))
    paths.append(str(Path(sys.prefix, "pyvenv.cfg")))
    paths.append(os.path.realpath(sys.executable))
    return paths


def environment(workspace: Path, temporary: bool) -> dict[str, str]:
    """Return a clean environment, with no key in it. A `temporary` workspace also gets its `.tmp` folder."""
    scratch = workspace / ".tmp"
    if temporary and not os.path.lexists(scratch):
        scratch.mkdir(exist_ok=True)
    variables = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    for name in _SCRATCH_VARIABLES:
        variables[name] = str(scratch)
    python_folder = str(Path(sys.executable).parent)
    program_folders = os.environ["PATH"] if sys.platform == "win32" else _PROGRAMS
    return variables | {
        "PYTHONUTF8": "1",
        "PYTHONUNBUFFERED": "1",
        "PYTHONDONTWRITEBYTECODE": "1",
        "OPENBLAS_NUM_THREADS": "1",
        "OMP_NUM_THREADS": "1",
        "PATH": python_folder + os.pathsep + program_folders,
        "PYTHONUSERBASE": site.getuserbase(),
        "PYTHONHASHSEED": "0",
        "JOBLIB_MULTIPROCESSING": "0",  # its own pools need /dev/shm
        "MPLBACKEND": "Agg",
        "LANG": "C.UTF-8",
    }
