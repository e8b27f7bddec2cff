"""What a paper measures, before there are devices to run it on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from psilab.plan.case import DbBenchmark

Options = Mapping[str, float | str]
SETTINGS: dict[str, Any] = {"backend": "auto", "server_backend": "auto", "threads": 1}
"""Of every case."""


@dataclass(frozen=True)
class Workload:
    protocol: str
    server_size: int
    client_size: int
    options: Options = field(default_factory=dict)
    """The others keep their defaults."""
    link: str = "loopback"
    db_benchmark: DbBenchmark | None = None
    """Given for a run with a stored database."""
    phone: bool = False
    """Whether each of the inventory's other clients plays the client. Without one, it is not run.
    Otherwise both parties run on the first server."""
    insecure: bool = False
    """Whether psi needs --insecure for it."""


@dataclass(frozen=True)
class Benchmark:
    """A workload to run, and what one run of it is expected to cost."""

    workload: Workload
    needed_by: Sequence[str]
    """The tables and plots, as --only names them: `table3`, `figure5`."""
    seconds: float
    """With the link's time. Finished runs correct it for the machine at hand."""
    server_memory: float
    client_memory: float
    full: bool = False
    """Whether it needs --full."""
    priority: float = 1
    """Benchmarks run in order of seconds over priority, so a claim's own should have more."""
    repeats: int = 3
    server_disk: float = 0
