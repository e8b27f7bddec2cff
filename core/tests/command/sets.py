"""Pairs of set files, with the output that their plain intersection gives."""

import random
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Sets:
    server: Path
    client: Path
    expected: bytes | None = None


def lines(items):
    return "".join(f"{item}\n" for item in items).encode()


def write_files(folder, server, client):
    sets = Sets(folder / "server.txt", folder / "client.txt")
    sets.server.write_bytes(server)
    sets.client.write_bytes(client)
    return sets


def write_items(folder, server, client):
    sets = write_files(folder, lines(server), lines(client))
    held = set(server)
    sets.expected = lines(item for item in client if item in held)
    return sets


def write_random(folder, server_size, client_size, shared):
    rng = random.Random(f"{server_size} {client_size} {shared}")
    numbers = rng.sample(range(2**60), server_size + client_size - shared)
    items = [f"{number:x}@example.com" for number in numbers]
    server, client = items[:server_size], items[server_size - shared :]
    rng.shuffle(server)
    rng.shuffle(client)
    return write_items(folder, server, client)
