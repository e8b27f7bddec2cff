"""The psilab command on this machine, with a psi that a test can make misbehave."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from psilab import paths

PSILAB = [sys.executable, "-P", Path(__file__).parents[1] / "psilab_without_images.py"]
PROGRAMS = paths.BUILD / "gcc"


class Lab:
    def __init__(self, folder):
        self.folder = folder
        self.out = folder / "out"
        self.programs = PROGRAMS

    def wrap_psi(self, script):
        """Has the script run before each psi, with the arguments in $* and the program in $psi."""
        self.programs = self.folder / "odd 'programs'"
        wrapper = self.programs / "bin/psi"
        wrapper.parent.mkdir(parents=True, exist_ok=True)
        wrapper.write_text(
            f'#!/bin/sh\ncd "{self.folder}"\npsi="{PROGRAMS}/bin/psi"\n{script}\nexec "$psi" "$@"\n'
        )
        wrapper.chmod(0o755)

    def start(self, *words):
        return subprocess.Popen(
            [*PSILAB, *map(str, words)],
            env=os.environ | {"PYTHONPATH": str(paths.PACKAGE.parent)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def start_run(self, experiment, *words):
        path = self.folder / "experiment.toml"
        path.write_text(experiment)
        return self.start("run", path, "--out", self.out, "--programs", self.programs, *words)

    def run(self, experiment, *words):
        return finish(self.start_run(experiment, *words))

    @property
    def records(self):
        return [json.loads(line) for line in (self.out / "records.jsonl").read_text().splitlines()]


def finish(process):
    stdout, stderr = process.communicate()
    assert "Traceback" not in stderr, stderr
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False
