"""A network of the test's own, with an address beyond loopback that no other machine can reach."""

import subprocess
from contextlib import contextmanager

import pytest

REMOTE = "192.0.2.1"
SET_UP = f"ip link set lo up && ip address add {REMOTE}/32 dev lo && echo ready && cat"


@contextmanager
def private_network():
    """Gives the words that run a command inside it."""
    command = ["unshare", "--map-root-user", "--net", "sh", "-c", SET_UP]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if holder.stdout.readline() != b"ready\n":
            pytest.skip("cannot make a network namespace")
        yield ("nsenter", f"--target={holder.pid}", "--user", "--net", "--preserve-credentials")
