"""Typed access to a record, with errors that name the record and the field."""

import json
from dataclasses import dataclass
from typing import Any

from psilab.errors import UsageError
from psilab.report.text import clip, printable

# No measure comes near either bound, and within them sums and ratios stay finite.
SMALLEST, LARGEST = 1e-30, 1e30


@dataclass(frozen=True)
class Fields:
    """One JSON object. An absent field and a null are the same."""

    values: dict[str, Any]
    position: int
    path: str = ""

    def error(self, name: str, expected: str) -> UsageError:
        field, value = self.path + name, self.values.get(name)
        if value is None:
            return UsageError(f"record {self.position} lacks the field {field}")
        found = clip(json.dumps(value), 40)
        return UsageError(f"record {self.position}: {field} is {found}, not {expected}")

    def part(self, name: str) -> "Fields":
        value = self.values.get(name)
        if not isinstance(value, dict | None):
            raise self.error(name, "an object")
        return Fields(value or {}, self.position, f"{self.path}{name}.")

    def number(self, name: str) -> float | None:
        value = self.values.get(name)
        if value is None:
            return None
        if type(value) not in (int, float) or not (value == 0 or SMALLEST < abs(value) < LARGEST):
            raise self.error(name, "a number in range")
        return float(value)

    def amount(self, name: str) -> float:
        value = self.number(name)
        if value is None or value < 0:
            raise self.error(name, "zero or more")
        return value

    def flag(self, name: str) -> bool | None:
        value = self.values.get(name)
        if not isinstance(value, bool | None):
            raise self.error(name, "true or false")
        return value

    def text(self, name: str) -> str:
        """Any value as it would be shown; empty if there is none."""
        return _shown(self.values.get(name))

    def name(self, name: str) -> str:
        if not isinstance(self.values.get(name), str):
            raise self.error(name, "a string")
        return self.text(name)

    def sentences(self, name: str) -> tuple[str, ...]:
        """A message or a list of them, each on one line."""
        value = self.values.get(name) or []
        messages = value if isinstance(value, list) else [value]
        return tuple(printable(" ".join(str(message).split())) for message in messages)


def _shown(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, list):
        return ",".join(map(_shown, value))
    return printable(value if isinstance(value, str) else json.dumps(value, sort_keys=True))
