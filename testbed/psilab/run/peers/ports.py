"""Loopback ports for programs that cannot choose their own and say so."""

import re
import socket
from contextlib import ExitStack
from pathlib import Path

from psilab.devices.route import LOOPBACK

LISTEN_STATE = "0A"


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        held = [stack.enter_context(socket.socket()) for _ in range(count)]
        for each in held:
            each.bind((LOOPBACK, 0))
        return [each.getsockname()[1] for each in held]


def is_listening(port: int) -> bool:
    """Asks the kernel, as a test connection would be taken for the client."""
    tables = (table.read_text() for table in Path("/proc/net").glob("tcp*"))
    return any(re.search(rf":{port:04X} \S+ {LISTEN_STATE} ", table) for table in tables)
