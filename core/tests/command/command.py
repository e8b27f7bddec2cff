"""Running the psi command as a user would."""

import json
import os
import re
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from subprocess import DEVNULL, PIPE

TOP = Path(__file__).parents[3]
BUILDS = os.environ.get("PSI_TEST_BUILDS", "gcc sanitize").split()
STORABLE = ["gc", "oprf", "rsa", "dh", "nr"]  # the family with a filter
QUICK_PAILLIER = ("--protocol", "paillier", "--modulus-bits", 1024, "--insecure")
NAMED = ["rsa", "paillier"]  # by a client, or it refuses them
FAMILIES = ["bark", "gc"]  # gc shares all but its PRF with the other filter protocols
PHASES = ["base", "setup", "online", "update"]
PATIENCE = 120  # seconds before a wait counts as a hang

# A sanitizer exits with 1 by default, which would pass for a clean failure.
ENVIRONMENT = {**os.environ, "ASAN_OPTIONS": "exitcode=99", "UBSAN_OPTIONS": "exitcode=99"}


@dataclass
class Outcome:
    status: int
    out: bytes
    err: str

    def result(self):
        """Standard output, of a run that must have succeeded."""
        assert self.status == 0, self.err
        return self.out

    def assert_fails(self, status, *patterns):
        """No result, and one line that names the cause."""
        assert self.status == status, self.err
        assert not self.out
        assert re.fullmatch(r"psi: [^\x00-\x1f\x7f]+\n", self.err)
        for pattern in patterns:
            assert re.search(pattern, self.err, re.IGNORECASE), f"no {pattern!r} in {self.err!r}"


class Running:
    def __init__(self, process):
        self.process = process
        self.address = None

    def next_line(self):
        return self.process.stderr.readline().decode(errors="replace")

    def finish(self, stdin=None):
        out, err = self.process.communicate(stdin, timeout=PATIENCE)
        return Outcome(self.process.returncode, out, (err or b"").decode(errors="replace"))


@dataclass
class Psi:
    """One of the programs under build/, perhaps behind a wrapper such as an emulator."""

    tree: str
    wrapper: tuple = ()

    @property
    def path(self):
        return TOP / "build" / self.tree / "bin" / "psi"

    @contextmanager
    def start(self, *args, **options):
        options = {"stdin": DEVNULL, "stdout": PIPE, "stderr": PIPE, "env": ENVIRONMENT, **options}
        command = [*self.wrapper, self.path, *map(str, args)]
        with subprocess.Popen(command, bufsize=0, **options) as process:
            try:
                yield Running(process)
            finally:
                process.kill()

    def run(self, *args, piped=None, **options):
        if piped is not None:
            options["stdin"] = PIPE
        with self.start(*args, **options) as running:
            return running.finish(piped)

    def local(self, sets, *args, **options):
        files = ["--server-set", sets.server, "--client-set", sets.client]
        return self.run("local", *files, *args, **options)

    def query(self, sets, address, *args, **options):
        return self.run("query", "--set", sets.client, "--connect", address, *args, **options)

    def bench(self, protocol, server_size, client_size, *args):
        sizes = ["--server-size", server_size, "--client-size", client_size]
        return json.loads(
            self.run("bench", "--protocol", protocol, *sizes, *args, "--json").result()
        )

    @contextmanager
    def listen(self, *args, listen="127.0.0.1:0", **options):
        with self.start(*args, "--listen", listen, **options) as server:
            line = server.next_line()
            ready = re.fullmatch(r"listening on (\S+)\n", line)
            assert ready, line
            server.address = ready[1]
            yield server

    def serve(self, sets, *args, **options):
        return self.listen("serve", "--set", sets.server, *args, **options)


def _table():
    return {p["name"]: p for p in json.loads(Psi(BUILDS[0]).run("protocols", "--json").result())}


TABLE = _table()
PROTOCOLS = [name for name, p in TABLE.items() if not p["insecure"] and p["ops"][0] == "intersect"]


def naming(*options):
    """Those of a server's options that a client has to name too."""
    pairs = pairwise(map(str, options))
    named = (pair for pair in pairs if pair[0] in ("--fpr", "--group") or pair[1] in NAMED)
    return [word for pair in named for word in pair]


def run_pair(server_psi, client_psi, sets, server_args=(), client_args=()):
    """The outcomes of a server and of a client, as separate processes."""
    with server_psi.serve(sets, "--once", *server_args) as server:
        client = client_psi.query(sets, server.address, *client_args)
        return server.finish(), client


def assert_intersects(server_psi, client_psi, sets, server_args=(), client_args=()):
    server, client = run_pair(server_psi, client_psi, sets, server_args, client_args)
    assert (server.status, client.status) == (0, 0), f"server: {server.err}client: {client.err}"
    assert (server.out, client.out) == (b"", sets.expected)
