"""The devices that a command runs on: those of an inventory, or this machine alone."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from psilab.devices import deploy
from psilab.devices.device import LOCAL, Device
from psilab.devices.fleet import Fleet, local_installation
from psilab.plan.catalog import Catalog
from psilab.terminal import say, stderr


def devices_of(inventory: Path | None) -> list[Device]:
    return deploy.describe(inventory) if inventory else [LOCAL]


@contextmanager
def install(
    devices: Sequence[Device], inventory: Path | None, programs: Path | None, catalog: Catalog
) -> Iterator[Fleet]:
    if inventory is None:
        with local_installation(catalog.path) as here, Fleet(devices, {LOCAL.name: here}) as fleet:
            yield fleet
        return
    say(stderr, f"Deploying to {', '.join(device.name for device in devices)}")
    with Fleet(devices, deploy.deploy(inventory, programs)) as fleet:
        yield fleet
