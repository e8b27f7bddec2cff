"""Runs clang-tidy on every C file, with the flags of a CMake tree that compiles it.

A file is checked in the first tree that has it. One that asks which architecture it is built for is
checked in every tree that has it. A file that passed is not checked again until it, a header that
its batch includes, its flags or the checks change. Run this from the top folder.
"""

import argparse
import hashlib
import json
import os
import re
import subprocess
import sys
import sysconfig
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import NamedTuple

ASKS_ARCHITECTURE = re.compile(r"__(aarch64__|arm__|ARM_|x86_64__)")
# The program of the pinned Python package, without the script that would start it.
TIDY = Path(sysconfig.get_path("platlib"), "clang_tidy/data/bin/clang-tidy")
PASSED = Path("build/passed/tidy")
# A fifth of the time for a file would go to starting clang-tidy.
BATCH = 10
FLAGS = [
    "-H",  # lists the headers
    # The cross trees are GCC's, and Clang does not know all of its warning flags.
    "-Wno-unknown-warning-option",
]
# The analyser's budget for a function. It spends all of its default, 225,000, on most loops.
NODES = 40_000


class Job(NamedTuple):
    file: Path
    tree: Path
    compile_command: str
    nodes: int

    @property
    def stamp(self) -> Path:
        name = hashlib.sha256(self.compile_command.encode()).hexdigest()
        return PASSED / f"{name}-{self.nodes}.json"

    @property
    def options(self) -> tuple[str, ...]:
        analysis = f"max-nodes={self.nodes}"
        if self.file.name.endswith("_test.c"):
            # Each case by itself, or all of the budget goes on the first cases that main calls.
            analysis = f"mode=shallow,max-nodes={self.nodes // 4}"
        flags = [*FLAGS, "-Xclang", "-analyzer-config", "-Xclang", analysis]
        if " -m" in self.compile_command:
            # Clang's <immintrin.h> then declares only the instruction sets that the flags name.
            flags.append("-D__SCE__")
        return ("--quiet", f"-p={self.tree}", *(f"--extra-arg={flag}" for flag in flags))


def compile_commands(tree: Path) -> dict[Path, str]:
    commands = json.loads((tree / "compile_commands.json").read_text(encoding="utf-8"))
    return {Path(command["file"]).resolve(): command["command"] for command in commands}


@cache
def digest(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest() if file.exists() else ""


def has_passed(job: Job) -> bool:
    if os.environ.get("REMEMBER") == "0" or not job.stamp.exists():
        return False
    digests = json.loads(job.stamp.read_text(encoding="utf-8"))
    return all(digest(Path(name)) == known for name, known in digests.items())


def batches(jobs: list[Job]) -> Iterator[list[Job]]:
    """The analyser's checks of va_list work only on a process's first file."""
    alike = defaultdict(list)
    for job in jobs:
        if re.search(r"\bva_", job.file.read_text(encoding="utf-8")):
            yield [job]
        else:
            alike[job.file.parent, job.options].append(job)
    for group in alike.values():
        yield from (group[start : start + BATCH] for start in range(0, len(group), BATCH))


def is_tidy(batch: list[Job]) -> bool:
    tree = batch[0].tree
    command = [str(TIDY), *batch[0].options, *(str(job.file) for job in batch)]
    if len(batch) > 1:
        command.append("--checks=-clang-analyzer-security.VAList")
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    if run.returncode != 0:
        print(
            f"{batch[0].file.parent}, as {tree} builds it:\n{run.stdout or run.stderr}", flush=True
        )
        return False
    headers = {tree / name for name in re.findall(r"^\.+ (.*)", run.stderr, re.MULTILINE)}
    shared = [Path(name).resolve() for name in (*headers, TIDY, ".clang-tidy", __file__)]
    for job in batch:
        digests = {str(path): digest(path) for path in (job.file.resolve(), *shared)}
        draft = job.stamp.with_suffix(".new")
        draft.write_text(json.dumps(digests), encoding="utf-8")
        draft.rename(job.stamp)
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--nodes", type=int, default=NODES, help="the analyser's, for a function")
    parser.add_argument("trees", type=Path, nargs="+")
    args = parser.parse_args()

    compiled = {tree: compile_commands(tree) for tree in args.trees}
    work: list[Job] = []
    for file in sorted(file for top in ("core", "accel") for file in Path(top).rglob("*.c")):
        trees = [tree for tree in args.trees if file.resolve() in compiled[tree]]
        if not trees:
            print(f"clang-tidy: skipped {file}, which no tree here compiles")
        everywhere = ASKS_ARCHITECTURE.search(file.read_text(encoding="utf-8"))
        for tree in trees if everywhere else trees[:1]:
            work.append(Job(file, tree, compiled[tree][file.resolve()], args.nodes))

    # A file that is edited during the run must not be remembered by its new contents.
    for file in (file for top in ("core", "accel") for file in Path(top).rglob("*.[ch]")):
        digest(file.resolve())
    PASSED.mkdir(parents=True, exist_ok=True)
    pending = [job for job in work if not has_passed(job)]
    with ThreadPoolExecutor(args.jobs) as pool:
        failed = list(pool.map(is_tidy, batches(pending))).count(False)
    print(f"clang-tidy: {len(work)} files, {failed} batches with findings")
    return 1 if failed or not work else 0


if __name__ == "__main__":
    sys.exit(main())
