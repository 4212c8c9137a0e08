"""Confines this process on Linux: Landlock for files, and seccomp for the network and other processes."""

import contextlib
import ctypes
import errno
import os
import socket
from pathlib import Path
from typing import Any

from agent.sandbox.confine.protection import DEVICES, Access, Protection, is_refused

# Seccomp's library looks for libseccomp by running programs, so it must load before Landlock applies.
with contextlib.suppress(Exception):
    import pyseccomp as seccomp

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
# Before version 6, Landlock lets signals out. These calls send one, or name a process that is to get some.
_SENDING_SIGNALS = ("kill", "tkill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo")
_F_SETOWN = 8
_F_SETOWN_EX = 15
_FIOSETOWN = 0x8901
_SIOCSPGRP = 0x8902
_NAMING_A_SIGNALS_TARGET = {"fcntl": (_F_SETOWN, _F_SETOWN_EX), "ioctl": (_FIOSETOWN, _SIOCSPGRP)}

_SOCK_TYPE_MASK = 0xF
_UNKNOWN_CALL = -1
_LOW_32_BITS = 0xFFFFFFFF
_CAPABILITY_VERSION_3 = 0x20080522
_CAP_DAC_OVERRIDE = 1 << 1
_PR_SET_NO_NEW_PRIVS = 38


def drop_capabilities() -> None:
    """Under root, keep only the right to open other users' files, which the installation may be."""
    libc = ctypes.CDLL(None)
    header = (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION_3, 0)  # the version, and 0 for this process
    for kept in (_CAP_DAC_OVERRIDE, 0):  # the first fails unless we have that right
        capability_sets = (ctypes.c_uint32 * 6)(kept, kept)  # effective and permitted; the rest is empty
        if libc.capset(header, capability_sets) == 0:
            break
    libc.prctl(_PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)


def _restrict_files(access: Access) -> None:
    from py_landlock import AccessFs, Landlock

    rules = Landlock(strict=False)
    for path in access.readable:
        if not path.exists():
            continue
        rights = AccessFs.READ_FILE | AccessFs.EXECUTE
        if path.is_dir():
            rights |= AccessFs.READ_DIR
        rules.add_path_rule(path, access=rights)
    rules.add_path_rule(*DEVICES, access=AccessFs.READ_FILE | AccessFs.WRITE_FILE)
    device_rights = AccessFs.MAKE_CHAR | AccessFs.MAKE_BLOCK | AccessFs.IOCTL_DEV
    rules.add_path_rule(access.workspace, access=~device_rights)
    rules.apply()


def _files_are_restricted(_: Access) -> bool:
    return is_refused(lambda: list(Path("/").iterdir()))


def _restrict_system_calls(_: Access) -> None:
    rules = seccomp.SyscallFilter(seccomp.ALLOW)
    deny = seccomp.ERRNO(errno.EPERM)
    deny_as_unsupported = seccomp.ERRNO(errno.EOPNOTSUPP)
    ignore = seccomp.ERRNO(0)

    def add(action: int, call: str, *conditions: Any) -> None:
        if seccomp.resolve_syscall(seccomp.Arch.NATIVE, call) != _UNKNOWN_CALL:
            rules.add_rule(action, call, *conditions)

    for call in _DENIED.split():
        if call == "fallocate":  # libraries then write the file in the ordinary way
            add(deny_as_unsupported, call)
        else:
            add(deny, call)
    for call in _IGNORED.split():
        add(ignore, call)
    # A stream pair reaches only itself, and asyncio needs one. A datagram pair can send to any address.
    for kind in (socket.SOCK_DGRAM, socket.SOCK_RAW):
        add(deny, "socketpair", seccomp.Arg(1, seccomp.MASKED_EQ, _SOCK_TYPE_MASK, kind))
    for call in ("prlimit64", "sched_setaffinity"):  # allowed only with 0, which means this process
        add(deny, call, seccomp.Arg(0, seccomp.NE, 0))
    can_signal_parent = not is_refused(lambda: os.kill(os.getppid(), 0))
    if can_signal_parent:
        for call in _SENDING_SIGNALS:
            add(deny, call, seccomp.Arg(0, seccomp.NE, os.getpid()))
        for call, commands in _NAMING_A_SIGNALS_TARGET.items():
            for command in commands:
                add(deny, call, seccomp.Arg(1, seccomp.MASKED_EQ, _LOW_32_BITS, command))
    rules.load()


def _system_calls_are_restricted(_: Access) -> bool:
    return is_refused(lambda: socket.socket(socket.AF_UNIX).close())


PROTECTIONS = {
    "landlock": Protection(_restrict_files, _files_are_restricted),
    "seccomp": Protection(_restrict_system_calls, _system_calls_are_restricted),
}
