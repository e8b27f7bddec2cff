"""How a program ended and what it printed, whether on the controller or on a device."""

import contextlib
import json
import re
import signal
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from psilab.errors import PsilabError

LISTENING = re.compile(r"listening on .*:(\d+)")
MAX_OUTPUT = 16 << 20


class RunError(PsilabError):
    """One run cannot be finished. Others may be."""


class TimeLimitError(RunError):
    def __init__(self, seconds: float) -> None:
        super().__init__(f"timed out at the time_limit of {seconds:g} s")


@dataclass(frozen=True)
class Outcome:
    status: int
    """As a shell gives it, so 128 + N after signal N."""
    output: list[str]
    """Without blank lines."""
    errors: list[str]
    """Likewise. A device's shell merges the streams, and then both lists hold all the lines."""

    @property
    def reason(self) -> str:
        """Why the program failed, in a line."""
        if self.status > 128:
            with contextlib.suppress(ValueError):
                return f"killed by {signal.Signals(self.status - 128).name}"
        errors = [line for line in self.errors if line.startswith("psi: ")] or self.errors
        return errors[-1].removeprefix("psi: ") if errors else f"exit status {self.status}"


def parse_json(name: str, lines: Sequence[str]) -> Any:
    """What psi printed, among whatever else an emulator or a linker had to say."""
    for line in reversed(lines):
        if line.startswith(("{", "[")):
            with contextlib.suppress(ValueError):
                return json.loads(line)
    raise RunError(f"{name} printed no result")
