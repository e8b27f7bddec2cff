"""What a comparison found, and the exit status that follows from it."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum, StrEnum

TRAILER = "Accept-Regression"


class Status(IntEnum):
    PASSED = 0
    REGRESSED = 1
    UNDECIDED = 3


class Verdict(StrEnum):
    """From the most severe down."""

    REGRESSION = "regression"
    UNDECIDED = "could not tell"
    ACCEPTED = "accepted"
    IMPROVEMENT = "improvement"
    NOISY = "too noisy"
    LISTED = "not compared"
    UNCHANGED = "no regression"


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    subject: str
    """A case, mostly."""
    detail: str
    exact: bool = True
    """Whether `--fail-on exact` acts on it."""
    change: str = ""
    """If it can be accepted, what changed, in words that are the same on every machine."""


def status_of(findings: Iterable[Finding], fail_on: str) -> Status:
    counted = {finding.verdict for finding in findings if finding.exact or fail_on == "all"}
    if Verdict.REGRESSION in counted:
        return Status.REGRESSED
    return Status.UNDECIDED if Verdict.UNDECIDED in counted else Status.PASSED


def token_of(findings: Iterable[Finding]) -> str | None:
    """Names exactly these changes, so that to accept them is to accept no others."""
    changes = sorted({finding.change for finding in findings if finding.change})
    return hashlib.sha256("\n".join(changes).encode()).hexdigest()[:12] if changes else None
