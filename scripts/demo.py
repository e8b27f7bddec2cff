"""What `make run` shows: the example files' intersection, then each protocol on each back end.

Usage, from the top folder: demo.py PSI
"""

import json
import shlex
import subprocess
import sys
from typing import Any

CASES = [("bark", 2**20, 2**20), ("gc", 2**20, 1024)]
PHASES = ["base", "setup", "online"]


def ask(psi: str, *args: object) -> Any:
    run = subprocess.run(
        [psi, *map(str, args), "--json"], capture_output=True, text=True, check=False
    )
    if run.returncode != 0:
        sys.exit(f"{shlex.join(run.args)} failed: {run.stderr.strip()}")
    return json.loads(run.stdout)


def print_row(name: str, cells: list[str], result: str = "") -> None:
    line = f"{name:<9}" + "".join(f"{cell:>16}" for cell in cells) + f"  {result}"
    print(line.rstrip(), flush=True)


def measure(psi: str, backends: list[str], protocol: str, server: int, client: int) -> bool:
    print(f"\n{protocol}: {server:,} server items, {client:,} client items, one thread a party")
    print_row("", [*PHASES, "total"])
    print_row("back end", [f"ms{'MB':>8}"] * (len(PHASES) + 1), "result")
    case = ["--protocol", protocol, "--server-size", server, "--client-size", client]
    all_correct = True
    for backend in backends:
        record = ask(psi, "bench", *case, "--backend", backend)
        parts = [*(record["phases"][phase] for phase in PHASES), record]
        cells = [f"{part['seconds'] * 1e3:.0f}{part['bytes'] / 1e6:8.2f}" for part in parts]
        print_row(record["backend"], cells, "correct" if record["correct"] else "WRONG")
        all_correct &= record["correct"]
    return all_correct


def main(psi: str) -> int:
    sets = ["--server-set", "examples/server.txt", "--client-set", "examples/client.txt"]
    print("\n$", shlex.join([psi, "local", *sets]), flush=True)
    if subprocess.run([psi, "local", *sets], check=False).returncode != 0:
        return 1

    listed = ask(psi, "backends")
    backends = [backend["name"] for backend in listed if backend["available"]]
    results = [measure(psi, backends, *case) for case in CASES]
    if absent := [backend["name"] for backend in listed if not backend["available"]]:
        print(f"\nNot available here: {', '.join(absent)}. '{psi} backends' says why.")
    return 0 if backends and all(results) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
