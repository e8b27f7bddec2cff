"""A progress bar on a terminal, and none anywhere else."""

import os
import pty
import termios
from contextlib import suppress

from command import ENVIRONMENT

SLOW = ["--link", "100mbit,300ms"]  # long enough for a bar to be worth drawing
TERMINAL = {**ENVIRONMENT, "TERM": "xterm"}


def test_a_terminal_shows_progress_and_then_the_summary(psi, sets):
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    files = ["--server-set", sets.server, "--client-set", sets.client]
    with psi.start("local", *files, *SLOW, stderr=terminal, env=TERMINAL) as running:
        os.close(terminal)
        shown = b""
        with os.fdopen(screen, "rb", 0) as reader, suppress(OSError):  # EIO marks the end
            while chunk := reader.read(4096):
                shown += chunk
        assert running.finish().result() == sets.expected

    *bars, summary = shown.decode().replace("\r\n", "\n").split("\r")
    assert any("%" in bar for bar in bars)
    assert summary.startswith("7 of 20 ")
    assert "%" not in summary


def test_a_pipe_gets_the_summary_alone(psi, sets):
    outcome = psi.local(sets, *SLOW, env=TERMINAL)
    assert outcome.result() == sets.expected
    assert outcome.err.startswith("7 of 20 ")
    assert not set(outcome.err) & set("\r\x1b%")
