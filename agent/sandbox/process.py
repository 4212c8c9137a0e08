"""Starts one confined child process, talks to it, watches it and kills it."""

import contextlib
import ctypes
import functools
import os
import queue
import secrets
import signal
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any

import psutil

from agent.sandbox import wire
from agent.sandbox.environment import environment, installed_software
from agent.sandbox.limits import ResourceLimits
from common import kill_descendants, kill_tree
from settings import Settings, UserError

MAX_OUTPUT_BYTES = 16 * 2**20
_MAX_MESSAGE_BYTES = 256 * 2**20
_WATCH_SECONDS = 0.25

_ROOT = Path(__file__).resolve().parents[2]
_START = (
    "import sys; sys.path.insert(0, sys.argv.pop()); from agent.sandbox.worker import main; "
    "del sys.path[0]; main()"
)


class ConfinedProcess:
    """A Python process that can use its workspace and the installed software, and nothing else.

    `messages` yields what it sends, and finally `{"op": "ended", "reason": ...}`.
    """

    def __init__(
        self,
        workspace: Path,
        settings: Settings,
        also_readable: tuple[Path, ...] = (),
        temporary: bool = True,
    ) -> None:
        """A workspace that is not `temporary` is the user's own folder, whose size is not watched."""
        self._workspace, self._temporary = workspace, temporary
        self.messages: queue.Queue[wire.Message] = queue.Queue(maxsize=8)
        self._output = bytearray()
        self._marker = secrets.token_hex(16).encode()
        self._marked, self._ended = threading.Event(), threading.Event()
        self._outbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._killing = threading.Lock()
        self._reason = ""
        self._cleanup = contextlib.ExitStack()
        self._popen = self._start()
        watch = functools.partial(self._watch, ResourceLimits(workspace if temporary else None, settings))
        for job in (self._read_messages, self._read_output, self._write, watch):
            threading.Thread(target=job, daemon=True).start()
        self.send(
            workspace=str(workspace),
            readable=[*installed_software(), *map(str, also_readable)],
            memory_bytes=settings.sandbox_memory_mb * 2**20,
            file_bytes=settings.sandbox_disk_mb * 2**20,
        )
        ready = self.messages.get()
        if ready["op"] != "ready":
            raise UserError(f"The sandbox could not start: {self.take_output()[-500:] or ready['reason']}")
        self.protections: list[str] = ready["protections"]
        if "landlock" not in self.protections and sys.platform == "linux":
            ctypes.CDLL(None).prctl(4, 0, 0, 0, 0)  # PR_SET_DUMPABLE: closes our /proc/<pid>/environ and mem

    @property
    def alive(self) -> bool:
        return not self._ended.is_set()

    def send(self, **message: Any) -> None:
        self._outbox.put(wire.encode(message))

    def request(self, **message: Any) -> None:
        """Send work that the child answers with a `done` message."""
        self._marked.clear()
        self.send(marker=self._marker.decode(), **message)

    def take_output(self) -> str:
        """Return what was printed since the last call. Call it when a request or the child has ended."""
        self._marked.wait(timeout=2)
        output, self._output = self._output, bytearray()
        text = output[:MAX_OUTPUT_BYTES].replace(self._marker, b"").decode(errors="replace")
        if len(output) > MAX_OUTPUT_BYTES:
            text += f"\n[Output past {MAX_OUTPUT_BYTES >> 20} MB was dropped.]"
        return text.replace("\r\n", "\n")

    def interrupt(self) -> None:
        """Raise KeyboardInterrupt in the running step and end the programs that it started."""
        if sys.platform != "win32":
            self._popen.send_signal(signal.SIGINT)
        kill_descendants(self._popen, self._family())

    def signal_member(self, pid: int, number: int) -> bool:
        """Signal a process of this sandbox. Return False if `pid` belongs to a process outside it."""
        for process in self._family():
            if process.pid == pid:
                with contextlib.suppress(psutil.Error):
                    process.send_signal(number)
                return True
        return pid > 0 and not psutil.pid_exists(pid)

    def kill(self, reason: str = "it was closed") -> None:
        with self._killing:
            if not self.alive:
                return
            self._reason = reason
            self._ended.set()
            kill_tree(self._popen, self._family())
            self._outbox.put(b"")
            self._cleanup.close()

    def _start(self) -> "subprocess.Popen[bytes]":
        lifeline: tuple[int, ...] = os.pipe() if sys.platform == "linux" else ()
        for end in lifeline:
            self._cleanup.callback(os.close, end)
        popen = subprocess.Popen(
            [sys.executable, "-P", "-c", _START, str(_ROOT)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            cwd=self._workspace,
            env=environment(self._workspace, self._temporary),
            start_new_session=True,
            pass_fds=lifeline[:1],
        )
        if sys.platform == "linux":
            import fcntl

            # The kernel kills the whole group when our end closes, so nothing outlives a `kill -9` of us.
            fcntl.fcntl(lifeline[0], fcntl.F_SETOWN, -popen.pid)
            fcntl.fcntl(lifeline[0], fcntl.F_SETSIG, signal.SIGKILL)
            fcntl.fcntl(lifeline[0], fcntl.F_SETFL, os.O_ASYNC)
        return popen

    def _write(self) -> None:
        assert self._popen.stdin
        with contextlib.suppress(OSError), self._popen.stdin as pipe:
            while line := self._outbox.get():
                pipe.write(line)
                pipe.flush()

    def _read_messages(self) -> None:
        assert self._popen.stdout
        with self._popen.stdout as pipe, contextlib.suppress(Exception):  # the child may write anything
            while self.alive:
                self._deliver(wire.decode(pipe.readline(_MAX_MESSAGE_BYTES)))
        self.kill("it crashed or exited")
        with contextlib.suppress(queue.Empty):
            while self.messages.full():
                self.messages.get_nowait()
        self.messages.put({"op": "ended", "reason": self._reason})

    def _deliver(self, message: wire.Message) -> None:
        while self.alive:
            with contextlib.suppress(queue.Full):
                return self.messages.put(message, timeout=_WATCH_SECONDS)
        return None

    def _read_output(self) -> None:
        assert self._popen.stderr
        recent = b""
        with self._popen.stderr as pipe:
            while chunk := os.read(pipe.fileno(), 2**16):
                if len(self._output) <= MAX_OUTPUT_BYTES:
                    self._output += chunk
                recent = recent[1 - len(self._marker) :] + chunk
                if self._marker in recent:
                    self._marked.set()
        self._marked.set()

    def _watch(self, limits: ResourceLimits) -> None:
        with contextlib.closing(limits):
            while not self._ended.wait(_WATCH_SECONDS):
                if reason := limits.passed(self._family()):
                    self.kill(reason)

    def _family(self) -> list[psutil.Process]:
        family = []
        if sys.platform == "win32":
            with contextlib.suppress(psutil.Error):
                leader = psutil.Process(self._popen.pid)
                family = [leader, *leader.children(recursive=True)]
        else:
            for pid in psutil.pids():
                with contextlib.suppress(psutil.Error, OSError):
                    if pid and os.getsid(pid) == self._popen.pid:
                        family.append(psutil.Process(pid))
        return family
