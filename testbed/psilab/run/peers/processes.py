"""The processes of one run on the controller, none of which outlives it."""

import os
import resource
import select
import signal
import socket
import subprocess
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from psilab.devices.route import LOOPBACK
from psilab.devices.sensors import parse_cpu_list
from psilab.devices.shell import Outcome, RunError

KEPT_OUTPUT = 1 << 16
GLANCE_SECONDS = 0.001
LISTEN_STATE = "0A"


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        held = [stack.enter_context(socket.socket()) for _ in range(count)]
        for each in held:
            each.bind((LOOPBACK, 0))
        return [each.getsockname()[1] for each in held]


def _is_listening(port: int) -> bool:
    """Asks the kernel, as a trial connection would be taken for the client."""
    for table in Path("/proc/net").glob("tcp*"):
        for line in table.read_text().splitlines()[1:]:
            _, local, _, state, *_ = line.split()
            if state == LISTEN_STATE and local.endswith(f":{port:04X}"):
                return True
    return False


def _last_lines(path: Path) -> list[str]:
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - KEPT_OUTPUT, 0))
        lines = file.read().decode(errors="replace").splitlines()
    return [line.strip() for line in lines if line.strip()]


class Process:
    def __init__(self, name: str, child: subprocess.Popen[bytes], logs: Sequence[Path]) -> None:
        self.name = name
        self.child = child
        self.cpu_seconds: float | None = None
        self.peak_memory_bytes: int | None = None
        self._logs = logs

    @property
    def output(self) -> list[str]:
        return _last_lines(self._logs[0])

    def reap(self) -> None:
        """Of one that has ended. A RunError if it failed."""
        _, status, usage = os.wait4(self.child.pid, 0)
        code = self.child.returncode = os.waitstatus_to_exitcode(status)
        if code != 0:
            outcome = Outcome(code if code > 0 else 128 - code, _last_lines(self._logs[1]))
            raise RunError(f"{self.name}: {outcome.complaint}")
        self.cpu_seconds = usage.ru_utime + usage.ru_stime
        # A child's peak starts at its parent's, so a lesser one cannot be known.
        if usage.ru_maxrss > resource.getrusage(resource.RUSAGE_SELF).ru_maxrss:
            self.peak_memory_bytes = usage.ru_maxrss * 1024


class Group:
    """A process group. Its leader kills it on losing the controller, even to SIGKILL."""

    def __init__(self, folder: Path, time_limit: float) -> None:
        self._folder = folder
        self._time_limit = time_limit
        self._deadline = time.monotonic() + time_limit
        self._running: dict[int, Process] = {}
        """By a descriptor that is readable once the process has ended."""
        self._leader = subprocess.Popen(
            ["sh", "-c", "read -r _; kill -9 0"], stdin=subprocess.PIPE, process_group=0
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._leader:
            os.killpg(self._leader.pid, signal.SIGKILL)
        for descriptor, process in self._running.items():
            process.child.kill()  # it may have left the group
            process.child.wait()
            os.close(descriptor)

    def start(self, name: str, words: Sequence[str], cpus: str | None) -> Process:
        logs = [self._folder / f".{name}.{stream}" for stream in ("stdout", "stderr")]
        ours = os.sched_getaffinity(0)
        try:
            # The child inherits the cores, and so is on them from its first instruction.
            os.sched_setaffinity(0, parse_cpu_list(cpus) if cpus else ours)
            with logs[0].open("wb") as stdout, logs[1].open("wb") as stderr:
                child = subprocess.Popen(
                    words,
                    stdin=subprocess.DEVNULL,
                    stdout=stdout,
                    stderr=stderr,
                    cwd=self._folder,
                    env=os.environ | {"TMPDIR": str(self._folder)},
                    process_group=self._leader.pid,
                )
            process = self._running[os.pidfd_open(child.pid)] = Process(name, child, logs)
        except OSError as error:
            raise RunError(f"{name}: cannot run {words[0]}: {error.strerror}") from error
        finally:
            os.sched_setaffinity(0, ours)
        return process

    def _watch(self, seconds: float) -> None:
        left = self._deadline - time.monotonic()
        if left <= 0:
            raise RunError(f"timed out at the time_limit of {self._time_limit:g} s")
        for descriptor in select.select(list(self._running), [], [], min(seconds, left))[0]:
            os.close(descriptor)
            self._running.pop(descriptor).reap()

    def await_listener(self, port: int) -> None:
        while not _is_listening(port):
            if not self._running:
                raise RunError("server: ended without listening")
            self._watch(GLANCE_SECONDS)

    def wait(self) -> None:
        """For all to succeed, or for the first to fail."""
        while self._running:
            self._watch(self._time_limit)
