"""Where `make` builds the devices' programs: the checkout, or a copy of a wheel's sources."""

import hashlib
import os
import shlex
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

from psilab import paths
from psilab.errors import PsilabError

_USERS_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser()
CACHE = _USERS_CACHE / "psilab" if paths.INSTALLED else paths.BUILD / "cache"


def folder() -> Path:
    if not paths.INSTALLED:
        return paths.CHECKOUT
    build = hashlib.sha256((paths.BUILD / "bin/psi").read_bytes()).hexdigest()
    copy = CACHE / f"source-{build[:16]}"
    if not copy.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as draft:
            Path(shutil.copytree(paths.CHECKOUT, Path(draft, "source"))).rename(copy)
    return copy


def programs() -> Path:
    return folder() / "build" if paths.INSTALLED else paths.BUILD


def command(goal: str) -> str:
    return f"make -C {shlex.quote(str(folder()))} {goal}" if paths.INSTALLED else f"make {goal}"


def make(goal: str) -> bool:
    # Under `make run` these name a job server whose pipes this process does not pass on.
    environment = {k: v for k, v in os.environ.items() if k not in {"MAKEFLAGS", "MAKELEVEL"}}
    try:
        running = subprocess.Popen(["make", goal], cwd=folder(), env=environment, stdout=2)
    except OSError as error:
        raise PsilabError(f"cannot run `{command(goal)}`: {error.strerror}") from None
    with running:
        try:
            return running.wait() == 0
        except BaseException:
            running.send_signal(signal.SIGTERM)
            raise
