"""The paper's protocols as psilab runs them, and the kinds of run that measure them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from psilab.commands.reproduce.papers.point import Point
from psilab.plan.case import Lifetime

SERVER_SIZE = 2**20
PREPARED = 1024
HIGH, MIDDLE, LOW = 1e-3, 1e-6, 1e-9
"""False-positive rates."""
RATES = HIGH, LOW
RATE_NAMES = {HIGH: "10⁻³", MIDDLE: "10⁻⁶", LOW: "10⁻⁹"}

SERVER_SIZES = 2**8, 2**12, 2**15, 2**20, 2**25, 2**30
CLIENT_SIZES = tuple(2**i for i in range(11))
TINY_SERVER = 2**8
"""For runs that are about the client's items alone."""
SMALL_SERVER = 2**10
"""Stands in for SERVER_SIZE where that takes minutes, in the phases that do not depend on it."""
UPDATED_SERVER, UPDATES = 2**12, 1024


@dataclass(frozen=True)
class Variant:
    name: str
    protocol: str
    options: Mapping[str, str] = field(default_factory=dict)

    @property
    def symmetric(self) -> bool:
        """Whether the server's items cost no public-key work."""
        return self.protocol == "gc"

    @property
    def sends_filter(self) -> bool:
        return self.protocol != "dh"

    def database(self, size: int, rate: float, phone: bool = False) -> Point:
        """The tables' run: build, prepare for 1,024 items, add one, and ask about one."""
        circuits_unused = self.symmetric and (size != SERVER_SIZE or rate not in RATES)
        life = Lifetime(1 if circuits_unused else PREPARED, 1)
        return self._point(size, 1, {"fpr": rate}, life, phone)

    def setup(self, size: int, rate: float, phone: bool = False) -> Point:
        """A database's build counts the search for an RSA key as encryption, and a small one shows
        it. A run in memory does not."""
        if self.symmetric or size >= SERVER_SIZE:
            return self.database(size, rate, phone)
        return self._point(size, 1, {"fpr": rate}, None, phone)

    def query(self, size: int, **options: str) -> Point:
        """In memory, so that no phase waits for a disk."""
        return self._point(TINY_SERVER, size, options)

    def update(self) -> Point:
        return self._point(UPDATED_SERVER, 1, {}, Lifetime(1, UPDATES))

    def visit(self, scenario: "Scenario", phone: bool = False) -> Point:
        life = Lifetime(scenario.prepared, 0)
        return self._point(TINY_SERVER, scenario.client_size, {"fpr": scenario.rate}, life, phone)

    def _point(
        self,
        server_size: int,
        client_size: int,
        options: Mapping[str, Any],
        lifetime: Lifetime | None = None,
        phone: bool = False,
    ) -> Point:
        return Point.of(
            self.protocol,
            server_size,
            client_size,
            {**self.options, **options},
            link="wifi" if phone else "lan",
            lifetime=lifetime,
            phone=phone,
        )


RSA = Variant("RSA-PSI", "rsa", {"filter": "bloom"})
DH = Variant("DH-PSI", "dh", {"filter": "bloom", "group": "modp2048"})
ECC = Variant("ECC-DH-PSI", "dh", {"filter": "bloom", "group": "p256"})
NR = Variant("NR-PSI", "nr", {"filter": "bloom", "group": "modp2048"})
GC = Variant("GC-PSI", "gc", {"filter": "bloom", "labels": "two"})
OUR_OPRF = Variant("oprf (defaults)", "oprf")
OUR_GC = Variant("gc (defaults)", "gc")

PAPERS = RSA, DH, ECC, NR, GC
OURS = OUR_OPRF, OUR_GC
ALL = *PAPERS, *OURS
SLIDES = RSA, ECC, NR, GC, *OURS


@dataclass(frozen=True)
class Scenario:
    name: str
    rate: float
    server_size: int
    client_size: int
    prepared: int


MALWARE = Scenario("malware", HIGH, 2**20, 128, 256)
MESSAGING = Scenario("messaging", LOW, 2**30, 256, 512)
SCENARIOS = MALWARE, MESSAGING
