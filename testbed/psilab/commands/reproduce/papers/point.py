"""What a paper measures, before there are devices to run it on."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from psilab.plan.case import Lifetime, Options


@dataclass(frozen=True)
class Point:
    protocol: str
    server_size: int
    client_size: int
    options: Options = ()
    """The others keep their defaults."""
    link: str = "loopback"
    lifetime: Lifetime | None = None
    """Given for a run with a stored database."""
    backend: str = "auto"
    server_backend: str = "auto"
    threads: int = 1
    insecure: bool = False
    """Whether psi needs --insecure for it."""
    phone: bool = False
    """Whether each of the inventory's other clients plays the client. Without one, it is not run.
    Otherwise both parties run on the first server."""

    @classmethod
    def of(
        cls,
        protocol: str,
        server_size: int,
        client_size: int,
        options: Mapping[str, float | str] | None = None,
        **rest: Any,
    ) -> Self:
        given = tuple(sorted((options or {}).items()))
        return cls(protocol, server_size, client_size, given, **rest)
