"""Killing a command, or filling its disk, at each of its changes to the disk in turn."""

import itertools
import signal
import subprocess
from pathlib import Path

from command import ENVIRONMENT


def build_shim(folder):
    library = folder / "disk_faults.so"
    source = Path(__file__).with_name("disk_faults.c")
    subprocess.run(["gcc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", library, source], check=True)
    return library


class Blows:
    """Gives an environment for each change to the disk in turn, until a run makes no more."""

    def __init__(self, kind, shim, mark):
        self.kind, self.mark = kind, mark
        self.settings = {"LD_PRELOAD": str(shim), "FAULT": kind, "FAULT_MARK": str(mark)}

    def __iter__(self):
        for change in itertools.count(1):
            yield {**ENVIRONMENT, **self.settings, "FAULT_AT": str(change)}
            if not self.mark.is_symlink():
                break
            self.mark.unlink()
        assert change > 10  # a commit alone makes more

    def succeeded(self, outcome):
        """Or else it failed by the blow, and says so if it can."""
        if outcome.status != 0 and self.kind == "kill":
            assert outcome.status == -signal.SIGKILL, outcome.err
        elif outcome.status != 0:
            outcome.assert_fails(1, "No space left")
        return outcome.status == 0
