"""paillier's intersection, with both parties in turn, on python-paillier and gmpy2.

Usage: textbook_paillier.py SERVER_SET CLIENT_SET OUT
"""

import hashlib
import json
import math
import secrets
import sys
import time
from pathlib import Path

from phe import paillier, util

BITS = 2048
SLICES = 30


def cells_of(item: str, salt: bytes, cells: int) -> list[int]:
    stream = hashlib.shake_128(salt + item.encode()).digest(8 * SLICES)
    return [i * cells + int.from_bytes(stream[i::SLICES], "big") % cells for i in range(SLICES)]


def main(server_set: str, client_set: str, out: str) -> None:
    if not util.HAVE_GMP:
        sys.exit("python-paillier found no gmpy2, and would be unfairly slow")
    held, asked = (Path(path).read_text().split() for path in (server_set, client_set))
    began = time.perf_counter()
    public, private = paillier.generate_paillier_keypair(n_length=BITS)
    salt, cells = secrets.token_bytes(16), int(len(asked) / math.log(2)) + 1
    taken = {cell for item in asked for cell in cells_of(item, salt, cells)}
    encrypted = [public.raw_encrypt(int(cell not in taken)) for cell in range(SLICES * cells)]

    replies = []
    for item in secrets.SystemRandom().sample(held, len(held)):
        z = 1
        for cell in cells_of(item, salt, cells):
            z = util.mulmod(z, encrypted[cell], public.nsquare)
        masked = util.powmod(z, secrets.randbelow(public.n), public.nsquare)
        replies.append(util.mulmod(masked, public.raw_encrypt(int(item, 16)), public.nsquare))

    opened = set(map(private.raw_decrypt, replies))
    seconds = time.perf_counter() - began
    Path(out).write_text("".join(f"{item}\n" for item in asked if int(item, 16) in opened))
    print(json.dumps({"seconds": seconds, "bytes": (len(encrypted) + len(replies)) * BITS // 4}))


if __name__ == "__main__":
    main(*sys.argv[1:])
