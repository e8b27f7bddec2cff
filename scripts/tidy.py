"""Runs clang-tidy on every C file, with the flags of a CMake tree that compiles it.

A file is checked in the first tree that has it. One that asks which architecture it is built for is
checked in every tree that has it. Run this from the top folder.
"""

import argparse
import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ASKS_ARCHITECTURE = re.compile(r"__(aarch64__|arm__|ARM_|x86_64__)")
FLAGS = [
    # The cross trees are GCC's, and Clang does not know all of its warning flags.
    "-Wno-unknown-warning-option",
    # The analyser's budget for a function. It spends all of its default, 225,000, on most loops.
    *("-Xclang", "-analyzer-config", "-Xclang", "max-nodes=40000"),
]


def compiled_in(tree: Path) -> set[Path]:
    commands = json.loads((tree / "compile_commands.json").read_text(encoding="utf-8"))
    return {Path(command["file"]).resolve() for command in commands}


def is_tidy(file: Path, tree: Path) -> bool:
    command = ["clang-tidy", "--quiet", f"-p={tree}", *(f"--extra-arg={flag}" for flag in FLAGS)]
    run = subprocess.run([*command, file], capture_output=True, text=True, check=False)
    if run.returncode != 0:
        print(f"{file}, as {tree} builds it:\n{run.stdout or run.stderr}", flush=True)
    return run.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("trees", type=Path, nargs="+")
    args = parser.parse_args()

    compiled = {tree: compiled_in(tree) for tree in args.trees}
    work: list[tuple[Path, Path]] = []
    for file in sorted(file for top in ("core", "accel") for file in Path(top).rglob("*.c")):
        trees = [tree for tree in args.trees if file.resolve() in compiled[tree]]
        if not trees:
            print(f"clang-tidy: skipped {file}, which no tree here compiles")
        everywhere = ASKS_ARCHITECTURE.search(file.read_text(encoding="utf-8"))
        work += [(file, tree) for tree in (trees if everywhere else trees[:1])]

    with ThreadPoolExecutor(args.jobs) as pool:
        failed = list(pool.map(lambda job: is_tidy(*job), work)).count(False)
    print(f"clang-tidy: {len(work)} files, {failed} with findings")
    return 1 if failed or not work else 0


if __name__ == "__main__":
    sys.exit(main())
