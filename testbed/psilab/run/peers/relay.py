"""Puts a peer's connections through the link emulator, with psi relay."""

import subprocess
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from psilab.devices.launch import ProcessGroup
from psilab.devices.link import Link
from psilab.devices.outcome import parse_json
from psilab.devices.route import LOOPBACK


class Counts(NamedTuple):
    connections: int
    bytes_down: int
    """From the party that accepted the connections."""
    bytes_up: int


def reversed_link(link: Link) -> str:
    """The value of --link for connections that the server opens."""
    down, up = link.down_bits_per_second, link.up_bits_per_second
    if not down or not up or down == up:
        return link.name
    return f"{up / 1e3:f}kbit/{down / 1e3:f}kbit,{(link.rtt_seconds or 0) * 1e6:f}us"


class Relays:
    def __init__(
        self,
        group: ProcessGroup,
        psi: Sequence[str],
        routes: Mapping[str, tuple[int, str]],
        timeout: float,
    ) -> None:
        """`routes` has, for each party that connects, the port to reach and the link to it."""
        self._group, self._relays = group, {}
        for party, (port, link) in routes.items():
            flags = [f"--listen={LOOPBACK}:0", f"--to={LOOPBACK}:{port}", f"--link={link}"]
            words = [*psi, "relay", *flags, f"--timeout={timeout}"]
            self._relays[party] = group.start("relay", words, stdin=subprocess.PIPE)
        self.ports = {party: group.port_of(relay) for party, relay in self._relays.items()}

    def finish(self) -> dict[str, Counts]:
        """A relay ends with its standard input."""
        for relay in self._relays.values():
            assert relay.child.stdin
            relay.child.stdin.close()
        self._group.wait()
        return {
            party: Counts(**parse_json("relay", relay.outcome.output))
            for party, relay in self._relays.items()
        }
