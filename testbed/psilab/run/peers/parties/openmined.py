"""One party of OpenMined's PSI, whose library leaves the transport to its caller.

Usage: openmined.py server SET PORT FPR, or openmined.py client SET PORT OUT
"""

import json
import socket
import sys
import time
from pathlib import Path

import private_set_intersection.python as psi

LOOPBACK = "127.0.0.1"
HEADER = 8


class Channel:
    """Messages, each after its length."""

    def __init__(self, connection: socket.socket) -> None:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._connection = connection
        self._reader = connection.makefile("rb")
        self.bytes = 0

    def send(self, message: bytes) -> None:
        self._connection.sendall(len(message).to_bytes(HEADER, "little") + message)
        self.bytes += HEADER + len(message)

    def receive(self) -> bytes:
        return self._read(int.from_bytes(self._read(HEADER), "little"))

    def _read(self, size: int) -> bytes:
        data = self._reader.read(size)
        if len(data) < size:
            sys.exit("the other party hung up")
        self.bytes += size
        return data


def serve(items: list[str], port: int, fpr: float) -> None:
    with socket.create_server((LOOPBACK, port)) as listener:
        channel = Channel(listener.accept()[0])
    # The size comes first, so that the setup overlaps the making of the request.
    queries = max(int(channel.receive()), 1)
    server = psi.server.CreateWithNewKey(reveal_intersection=True)
    setup = server.CreateSetupMessage(fpr * queries, queries, items)
    request = psi.Request.FromString(channel.receive())
    channel.send(setup.SerializeToString())
    channel.send(server.ProcessRequest(request).SerializeToString())


def connect(port: int) -> socket.socket:
    while True:
        try:
            return socket.create_connection((LOOPBACK, port))
        except ConnectionRefusedError:
            time.sleep(0.005)


def query(items: list[str], port: int, out: Path) -> None:
    channel = Channel(connect(port))
    began = time.perf_counter()
    channel.send(str(len(items)).encode())
    client = psi.client.CreateWithNewKey(reveal_intersection=True)
    channel.send(client.CreateRequest(items).SerializeToString())
    setup = psi.ServerSetup.FromString(channel.receive())
    matches = client.GetIntersection(setup, psi.Response.FromString(channel.receive()))
    seconds = time.perf_counter() - began
    out.write_text("".join(f"{items[index]}\n" for index in matches))
    print(json.dumps({"seconds": seconds, "bytes": channel.bytes}))


def main(role: str, path: str, port: str, last: str) -> None:
    items = Path(path).read_text().split()
    if role == "server":
        serve(items, int(port), float(last))
    else:
        query(items, int(port), Path(last))


if __name__ == "__main__":
    main(*sys.argv[1:])
