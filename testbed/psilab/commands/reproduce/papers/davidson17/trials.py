"""What is run: each operation at each of the paper's sizes and moduli."""

from psilab.commands.reproduce.papers.paper import Trial, read_published
from psilab.commands.reproduce.papers.point import Point

DATA = read_published(__package__)
SIZES = [2**bits for bits in DATA["sizes"]]
MODULI = ("1024", "2048")
OPS = ("union", "intersect", "count")
COST_MODEL = "The model: 25 ms and 8 kB an item at 2,048 bits, and a seventh of that time at 1,024."


def point(modulus: str, op: str, size: int) -> Point:
    options: dict[str, float | str] = {"fpr": 2.0**-30, "modulus-bits": modulus}
    if op != "intersect":
        options["op"] = op
    return Point.of("paillier", size, size, options, insecure=modulus == "1024")


TRIALS = [
    Trial(
        point(modulus, op, size),
        ("table3", "table4", "table5") if op == "union" else ("table3",),
        seconds=0.2 + size * 0.025 / (7 if modulus == "1024" else 1),
        server_bytes=20e6 + 4000 * size,
        client_bytes=20e6 + 4000 * size,
        full=size > 2**14,
        worth=6 if op == "union" else 1,
        repeats=1,
    )
    for modulus in MODULI
    for op in OPS
    for size in SIZES
]
