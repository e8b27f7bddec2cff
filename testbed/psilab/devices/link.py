"""A link between two parties, as `psi links` lists it and as a record holds it."""

from pydantic import StrictBool

from psilab.model import Amount, Model


class Rates(Model):
    down_bits_per_second: Amount | None = None
    """None without a cap."""
    up_bits_per_second: Amount | None = None
    rtt_seconds: Amount | None = None


class Link(Rates):
    name: str = ""
    emulated: StrictBool = False
    seconds: Amount | None = None
    """The link time of a run."""
    measured: Rates = Rates()
    interface: str | None = None
