"""Puts a peer's connections through the link emulator, with psi relay."""

import json
import subprocess
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

from psilab.devices.route import LOOPBACK
from psilab.devices.shell import RunError
from psilab.devices.two_device_run import LISTENING

Record = dict[str, Any]


class Counts(NamedTuple):
    connections: int
    bytes_down: int
    """From the party that was dialled."""
    bytes_up: int


def reversed_link(link: Record) -> str:
    """The value of --link for connections that the server dials. `link` is from psi links."""
    down, up = link["down_bits_per_second"], link["up_bits_per_second"]
    if down == up:
        return str(link["name"])
    return f"{up / 1e3:f}kbit/{down / 1e3:f}kbit,{link['rtt_seconds'] * 1e6:f}us"


class Relay:
    """It ends with its standard input, and so with the controller."""

    def __init__(self, psi: Sequence[str], target: int, link: str, patience: float) -> None:
        flags = [f"--listen={LOOPBACK}:0", f"--to={LOOPBACK}:{target}", f"--link={link}"]
        self._process = subprocess.Popen(
            [*psi, "relay", *flags, f"--timeout={patience}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            process_group=0,
        )
        assert self._process.stdout
        first = self._process.stdout.readline().strip()
        if not (listening := LISTENING.fullmatch(first)):
            self.__exit__()
            raise RunError(f"relay: {first.removeprefix('psi: ')}")
        self.port = int(listening[1])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._process:
            self._process.kill()

    def finish(self) -> Counts:
        lines = self._process.communicate()[0].splitlines() or ["ended early"]
        if self._process.returncode != 0:
            raise RunError(f"relay: {lines[-1].removeprefix('psi: ')}")
        return Counts(**json.loads(next(line for line in lines if line.startswith("{"))))
