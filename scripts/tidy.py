"""Runs clang-tidy on every C file, with the flags of a CMake tree that compiles it.

A file is checked in the first tree that has it. One that asks which architecture it is built for is
checked in every tree that has it. A file that passed is not checked again until it, a header that
it includes, its flags or the checks change. Run this from the top folder.
"""

import argparse
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ASKS_ARCHITECTURE = re.compile(r"__(aarch64__|arm__|ARM_|x86_64__)")
TIDY = shutil.which("clang-tidy") or "clang-tidy"
PASSED = Path("build/passed/tidy")
FLAGS = [
    "-H",  # lists the headers
    # The cross trees are GCC's, and Clang does not know all of its warning flags.
    "-Wno-unknown-warning-option",
    # The analyser's budget for a function. It spends all of its default, 225,000, on most loops.
    *("-Xclang", "-analyzer-config", "-Xclang", "max-nodes=40000"),
]


def compile_commands(tree: Path) -> dict[Path, str]:
    commands = json.loads((tree / "compile_commands.json").read_text(encoding="utf-8"))
    return {Path(command["file"]).resolve(): command["command"] for command in commands}


@cache
def digest(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest() if file.exists() else ""


def is_tidy(file: Path, tree: Path, compile_command: str) -> bool:
    stamp = PASSED / f"{hashlib.sha256(compile_command.encode()).hexdigest()}.json"
    if os.environ.get("REMEMBER") != "0" and stamp.exists():
        digests = json.loads(stamp.read_text(encoding="utf-8"))
        if all(digest(Path(name)) == known for name, known in digests.items()):
            return True

    command = [TIDY, "--quiet", f"-p={tree}", *(f"--extra-arg={flag}" for flag in FLAGS)]
    if " -m" in compile_command:
        # Clang's <immintrin.h> then declares only the instruction sets that the flags name.
        command.append("--extra-arg=-D__SCE__")
    run = subprocess.run([*command, file], capture_output=True, text=True, check=False)
    if run.returncode != 0:
        print(f"{file}, as {tree} builds it:\n{run.stdout or run.stderr}", flush=True)
        return False
    headers = (tree / name for name in re.findall(r"^\.+ (.*)", run.stderr, re.MULTILINE))
    inputs = [Path(name).resolve() for name in (file, *headers, TIDY, ".clang-tidy", __file__)]
    draft = stamp.with_suffix(".new")
    draft.write_text(json.dumps({str(path): digest(path) for path in inputs}), encoding="utf-8")
    draft.rename(stamp)
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("trees", type=Path, nargs="+")
    args = parser.parse_args()

    compiled = {tree: compile_commands(tree) for tree in args.trees}
    work: list[tuple[Path, Path, str]] = []
    for file in sorted(file for top in ("core", "accel") for file in Path(top).rglob("*.c")):
        trees = [tree for tree in args.trees if file.resolve() in compiled[tree]]
        if not trees:
            print(f"clang-tidy: skipped {file}, which no tree here compiles")
        everywhere = ASKS_ARCHITECTURE.search(file.read_text(encoding="utf-8"))
        for tree in trees if everywhere else trees[:1]:
            work.append((file, tree, compiled[tree][file.resolve()]))

    # A file that is edited during the run must not be remembered by its new contents.
    for file in (file for top in ("core", "accel") for file in Path(top).rglob("*.[ch]")):
        digest(file.resolve())
    PASSED.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(args.jobs) as pool:
        failed = list(pool.map(lambda job: is_tidy(*job), work)).count(False)
    print(f"clang-tidy: {len(work)} files, {failed} with findings")
    return 1 if failed or not work else 0


if __name__ == "__main__":
    sys.exit(main())
