"""A folder with an inventory, and ways to run psilab on it and to watch its processes."""

import contextlib
import json
import os
import subprocess
import sys
import time
from pathlib import Path

from psilab import paths

PSILAB = [sys.executable, "-P", Path(__file__).parents[1] / "psilab_without_images.py"]


def local(folder, **variables):
    return {"ansible_connection": "local", "psilab_dir": str(folder), **variables}


def tree(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*"))


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return value


class Lab:
    def __init__(self, folder):
        self.folder = folder
        self.inventory = folder / "inventory.json"
        self.out = folder / "out"

    def write_inventory(self, servers, clients):
        groups = {"servers": {"hosts": servers}, "clients": {"hosts": clients}}
        self.inventory.write_text(json.dumps(groups))
        return self.inventory

    def processes(self, *words):
        """Ids of those, sshd aside, whose command lines name this folder and these words."""
        found = []
        for path in Path("/proc").glob("[0-9]*/cmdline"):
            with contextlib.suppress(OSError):
                line = path.read_text(errors="replace")
                if "sshd: " not in line and all(w in line for w in (f"{self.folder}/", *words)):
                    found.append(int(path.parent.name))
        return found

    def await_process(self, psilab, *words):
        wait_for(lambda: self.processes(*words) or psilab.poll() is not None)
        assert psilab.returncode is None, psilab.stdout.read()
        return self.processes(*words)[0]

    @contextlib.contextmanager
    def started(self, *words):
        """psilab in a process group of its own, as a terminal would start it."""
        with subprocess.Popen(
            [*PSILAB, *words, "-i", self.inventory],
            env={**os.environ, "PYTHONPATH": str(paths.PACKAGE.parent)},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            process_group=0,
        ) as process:
            try:
                yield process
            finally:
                process.terminate()

    def psilab(self, *words, status=0):
        with self.started(*words) as process:
            output, _ = process.communicate()
        assert process.returncode == status, output
        return output

    def experiment(self, **keys):
        """Writes an experiment, and returns the words that run it."""
        keys = {"protocols": "bark", "sizes": [[64, 16]], "repeats": 1, "warmup": 0, **keys}
        file = self.folder / "experiment.toml"
        file.write_text("".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items()))
        return "run", file, "--out", self.out, "--programs", paths.BUILD

    def records(self):
        return [json.loads(line) for line in (self.out / "records.jsonl").read_text().splitlines()]
