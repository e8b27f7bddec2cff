"""A peer: the templates of its commands, and how a [programs.NAME] table gives them."""

import re
import string
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from psilab.errors import UsageError

Words = tuple[str, ...]

FILES, PROTOCOL = CLOCKS = ("files", "protocol")
FORMATS = ("hex", "csv", "raw")
PLACEHOLDERS = (
    *("server_set", "client_set", "server_size", "client_size", "out"),
    *("listen", "listen_port", "connect", "connect_port", "threads", "here"),
)
COMMANDS = ("server", "client", "both")
SETTINGS = {"format": str, "version": str, "retries": bool, "fpr": float, "install": str}


@dataclass(frozen=True)
class Program:
    commands: tuple[tuple[str, Words], ...]
    """Those of the server and then the client, or else that of `both`."""
    format: str = "hex"
    version: str = ""
    retries: bool = False
    fpr: float = 0.0
    install: str = ""
    here: Path = Path()
    package: str = ""
    """If its commands are Python scripts, the distribution that they need."""
    clocks: tuple[str, ...] = CLOCKS

    def uses(self, placeholder: str, *parties: str) -> bool:
        """In the command of one of these parties, or of any."""
        return any(
            name == placeholder
            for party, words in self.commands
            if party in (parties or COMMANDS)
            for word in words
            for name in _placeholders(word)
        )

    def as_json(self) -> dict[str, Any]:
        """What its figures depend on, so that a changed template is a new case."""
        settings = {key: getattr(self, key) for key in SETTINGS if key != "install"}
        return {party: list(words) for party, words in self.commands} | settings


def _placeholders(word: str) -> Iterator[str]:
    """Each with whatever else stands between its braces."""
    for _, name, layout, conversion in string.Formatter().parse(word):
        if name is not None:
            yield name + (f"!{conversion}" if conversion else "") + (f":{layout}" if layout else "")


def _words(party: str, given: Any) -> Words:
    if not isinstance(given, list) or not given or not all(isinstance(w, str) for w in given):
        raise UsageError(f'{party} is not a list of words, such as ["./mine", "{{out}}"]')
    for word in given:
        try:
            unknown = [name for name in _placeholders(word) if name not in PLACEHOLDERS]
        except ValueError as error:
            raise UsageError(f"{party}: {word!r} has a lone brace; write it twice") from error
        if unknown:
            known = ", ".join(PLACEHOLDERS)
            raise UsageError(f"{party}: unknown placeholder {{{unknown[0]}}}; choose from {known}")
        if "\0" in word:
            raise UsageError(f"{party}: {word!r} holds a NUL")
    if set(_placeholders(given[0])) - {"here"}:
        raise UsageError(f"{party}: the first word names a program, and may hold only {{here}}")
    return tuple(given)


def _settings(table: Mapping[str, Any]) -> dict[str, Any]:
    settings = {key: value for key, value in table.items() if key not in COMMANDS}
    for key, value in settings.items():
        if key not in SETTINGS:
            raise UsageError(
                f"unknown key {key!r}; choose from {', '.join([*COMMANDS, *SETTINGS])}"
            )
        if key == "fpr":
            if type(value) not in (int, float) or not 0 <= value <= 0.5:
                raise UsageError(f"fpr: {value!r} is not a number from 0 to 0.5")
        elif not isinstance(value, SETTINGS[key]):
            kind = "true or false" if SETTINGS[key] is bool else "text"
            raise UsageError(f"{key}: {value!r} is not {kind}")
    if settings.get("format", "hex") not in FORMATS:
        raise UsageError(f"unknown format {table['format']!r}; choose from {', '.join(FORMATS)}")
    return settings


def read_program(name: str, table: Any, here: Path) -> Program:
    if not re.fullmatch(r"[\w.+-]{1,40}", name):
        raise UsageError("a name has up to 40 letters, digits and . _ + -")
    if not isinstance(table, dict):
        raise UsageError(f"write it as [programs.{name}]")
    settings = _settings(table)
    parties = [party for party in COMMANDS if party in table]
    if parties not in (["server", "client"], ["both"]):
        raise UsageError("give server and client, or else both")
    commands = tuple((party, _words(party, table[party])) for party in parties)
    program = Program(commands, here=here, **settings)
    if not program.uses("out", "client", "both"):
        raise UsageError(f"{parties[-1]} lacks {{out}}, so its result could not be checked")
    return program
