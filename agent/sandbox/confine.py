"""Runs first in the child, while it has one thread: gives up everything that the task does not need.

Each protection is tried and then probed, so the list returned holds only what is really in force.
"""

import contextlib
import ctypes
import errno
import os
import socket
import sys
from pathlib import Path
from typing import Any

_DEVICES = ("/dev/null", "/dev/zero", "/dev/random", "/dev/urandom")

# Landlock covers files. These reach the network, other processes or the kernel instead.
_DENIED = """
    socket io_uring_setup ptrace process_vm_readv process_vm_writev pidfd_getfd pidfd_send_signal
    process_madvise kcmp migrate_pages move_pages setpriority ioprio_set sched_setscheduler sched_setparam
    sched_setattr mount umount2 pivot_root chroot unshare setns fsopen fsmount open_tree move_mount
    open_by_handle_at bpf perf_event_open userfaultfd keyctl add_key request_key syslog truncate fallocate
    shmget shmat shmctl msgget msgsnd msgrcv msgctl semget semop semtimedop semctl mq_open mq_unlink
    memfd_create memfd_secret inotify_add_watch fanotify_init setxattr lsetxattr fsetxattr setxattrat
    removexattr lremovexattr fremovexattr removexattrat file_setattr
"""
# These report success and do nothing: libraries call them in passing, but they would change files
# outside the workspace, or move a process out of the group that is killed at a limit.
_IGNORED = """
    chmod fchmod fchmodat fchmodat2 chown fchown lchown fchownat utime utimes futimesat utimensat
    setsid setpgid
"""
_F_SETOWN, _F_SETOWN_EX, _FIOSETOWN, _SIOCSPGRP, _LOW_32_BITS = 8, 15, 0x8901, 0x8902, 0xFFFFFFFF


def confine(workspace: str, readable: list[str], memory_bytes: int, file_bytes: int) -> list[str]:
    """Confine this process and its future children. Returns the names of the protections in force."""
    in_force = []
    if sys.platform != "win32":
        _limit_resources(memory_bytes, file_bytes)
    if sys.platform == "linux":
        _drop_capabilities()
        # Seccomp's library looks for libseccomp by running programs, so it loads before Landlock applies.
        with contextlib.suppress(Exception):
            import pyseccomp  # noqa: F401
        landlock_version = 0
        with contextlib.suppress(Exception):
            landlock_version = _restrict_files(workspace, readable)
        with contextlib.suppress(Exception):
            _restrict_system_calls(signals_scoped=landlock_version >= 6)
        if _refused(lambda: list(Path("/").iterdir())):
            in_force.append("landlock")
        if _refused(lambda: socket.socket(socket.AF_UNIX).close()):
            in_force.append("seccomp")
    if len(in_force) < 2:
        _guard_python(Path(workspace), [Path(path).resolve() for path in readable])
    return in_force


def _refused(action: Any) -> bool:
    try:
        action()
    except PermissionError:
        return True
    return False


def _limit_resources(memory_bytes: int, file_bytes: int) -> None:
    import resource

    limits = {resource.RLIMIT_DATA: memory_bytes, resource.RLIMIT_FSIZE: file_bytes, resource.RLIMIT_CORE: 0}
    for kind, limit in limits.items():
        with contextlib.suppress(ValueError, OSError):  # already lower, or unsupported: the parent watches
            resource.setrlimit(kind, (limit, limit))


def _drop_capabilities() -> None:
    """Under root, keep only the right to open other users' files, which the installation may be."""
    libc = ctypes.CDLL(None)
    version_3, dac_override, no_new_privileges = 0x20080522, 1 << 1, 38
    for kept in (dac_override, 0):
        if libc.capset((ctypes.c_uint32 * 2)(version_3, 0), (ctypes.c_uint32 * 6)(kept, kept)) == 0:
            break
    libc.prctl(no_new_privileges, 1, 0, 0, 0)


def _restrict_files(workspace: str, readable: list[str]) -> int:
    from py_landlock import AccessFs, Landlock

    rules = Landlock(strict=False)
    for path in map(Path, readable):
        if path.exists():
            listing = AccessFs.READ_DIR if path.is_dir() else AccessFs(0)
            rules.add_path_rule(path, access=AccessFs.READ_FILE | AccessFs.EXECUTE | listing)
    rules.add_path_rule(*_DEVICES, access=AccessFs.READ_FILE | AccessFs.WRITE_FILE)
    rules.add_path_rule(workspace, access=~(AccessFs.MAKE_CHAR | AccessFs.MAKE_BLOCK | AccessFs.IOCTL_DEV))
    rules.apply()
    return int(rules.abi_version)


def _restrict_system_calls(signals_scoped: bool) -> None:
    import pyseccomp as seccomp

    rules = seccomp.SyscallFilter(seccomp.ALLOW)
    deny = seccomp.ERRNO(errno.EPERM)

    def add(action: int, call: str, *conditions: Any) -> None:
        if seccomp.resolve_syscall(seccomp.Arch.NATIVE, call) != -1:  # known to this libseccomp
            rules.add_rule(action, call, *conditions)

    for call in _DENIED.split():
        add(seccomp.ERRNO(errno.EOPNOTSUPP) if call == "fallocate" else deny, call)
    for call in _IGNORED.split():
        add(seccomp.ERRNO(0), call)
    # A stream pair reaches only itself, and asyncio needs one. A datagram pair can send to any address.
    for kind in (socket.SOCK_DGRAM, socket.SOCK_RAW):
        add(deny, "socketpair", seccomp.Arg(1, seccomp.MASKED_EQ, 0xF, kind))
    for call in ("prlimit64", "sched_setaffinity"):
        add(deny, call, seccomp.Arg(0, seccomp.NE, 0))
    if not signals_scoped:  # before version 6, Landlock lets signals out
        for call in ("kill", "tkill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo"):
            add(deny, call, seccomp.Arg(0, seccomp.NE, os.getpid()))
        for call, commands in {"fcntl": (_F_SETOWN, _F_SETOWN_EX), "ioctl": (_FIOSETOWN, _SIOCSPGRP)}.items():
            for command in commands:
                add(deny, call, seccomp.Arg(1, seccomp.MASKED_EQ, _LOW_32_BITS, command))
    rules.load()


def _guard_python(workspace: Path, readable: list[Path]) -> None:
    """Without the kernel's help, refuse what Python itself opens. This stops mistakes, not attacks."""
    changes = {"os.remove", "os.rmdir", "os.mkdir", "os.rename", "os.truncate", "os.link", "shutil.rmtree"}
    network = {"socket.connect", "socket.sendto", "socket.sendmsg", "socket.getaddrinfo"}

    def check(name: object, roots: list[Path]) -> None:
        if isinstance(name, str | bytes | os.PathLike) and (text := os.fsdecode(name)) != os.devnull:
            path = Path(os.path.realpath(text))
            if text not in _DEVICES and not any(path.is_relative_to(root) for root in roots):
                raise PermissionError(errno.EACCES, "Permission denied", text)

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            writing = arguments[2] & (os.O_WRONLY | os.O_RDWR | os.O_TRUNC | os.O_CREAT)
            check(arguments[0], [workspace] if writing else [workspace, *readable])
        elif event in ("os.listdir", "os.scandir"):
            check(arguments[0], [workspace, *readable])
        elif event in changes:
            for name in arguments[:2]:
                check(name, [workspace])
        # On Windows a socket pair, which asyncio needs, is a connection to itself.
        elif event in network and not sys._getframe(1).f_code.co_name.endswith("socketpair"):
            raise PermissionError(errno.EPERM, "Operation not permitted")

    sys.addaudithook(audit)
