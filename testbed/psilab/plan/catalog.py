"""What psi can do, as the controller's own copy of it says."""

import json
import platform
import subprocess
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from psilab import paths
from psilab.errors import PsilabError, UsageError

ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64", "armv7l": "armhf"}
INTERSECT = "intersect"
OPS = (INTERSECT, "count", "union")


@dataclass(frozen=True)
class Option:
    default: float
    least: float
    most: float
    whole: bool


@dataclass(frozen=True)
class Choice:
    """An option whose values are words."""

    default: str
    words: tuple[str, ...]


@dataclass(frozen=True)
class Protocol:
    options: dict[str, Option | Choice]
    has_database: bool
    insecure: bool = False
    ops: tuple[str, ...] = (INTERSECT,)
    server_learns: str = ""
    client_learns: str = ""


def _option(listed: dict[str, Any]) -> Option | Choice:
    if "choices" in listed:
        return Choice(listed["default"], tuple(listed["choices"]))
    return Option(listed["default"], listed["least"], listed["most"], listed["whole"])


class Catalog:
    def __init__(self, programs: Path | None = None) -> None:
        folder = (programs or paths.BUILD).absolute()
        native, static = folder, folder / ARCHITECTURES.get(platform.machine(), "")
        found = [tree / "bin/psi" for tree in (native, static) if (tree / "bin/psi").is_file()]
        if not found:
            raise UsageError(f"there is no {native / 'bin/psi'}; `make` builds it")
        self.psi = found[0]
        self._links: dict[str, dict[str, Any]] = {}

    def _list(self, *words: str) -> Any:
        try:
            run = subprocess.run(
                [self.psi, *words, "--json"], capture_output=True, errors="replace", check=False
            )
        except OSError as error:
            raise PsilabError(f"cannot run {self.psi}: {error.strerror}") from error
        if run.returncode != 0:
            raise UsageError(run.stderr.strip().removeprefix("psi: "))
        return json.loads(run.stdout)

    @cached_property
    def protocols(self) -> dict[str, Protocol]:
        return {
            protocol["name"]: Protocol(
                {option["name"]: _option(option) for option in protocol["options"]},
                protocol["database"],
                protocol.get("insecure", False),
                tuple(protocol.get("ops", [INTERSECT])),
                protocol["server_learns"],
                protocol["client_learns"],
            )
            for protocol in self._list("protocols")
        }

    @cached_property
    def backends(self) -> list[str]:
        """All of them, whether or not this CPU runs them."""
        return [backend["name"] for backend in self._list("backends")]

    def link(self, name: str) -> dict[str, Any]:
        """What this value of --link means. A UsageError if it is no link."""
        if name not in self._links:
            self._links[name] = self._list("links", f"--link={name}")[0]
        return self._links[name]

    def shapes(self, link: str) -> bool:
        """Whether --link with this value shapes traffic."""
        return bool(self.link(link)["emulated"])
