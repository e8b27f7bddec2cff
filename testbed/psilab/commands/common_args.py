"""What the commands that measure share: their arguments, their devices, and deploying to them."""

import argparse
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from psilab.devices import deploy
from psilab.devices.device import LOCAL, Device
from psilab.devices.fleet import Fleet, local_installation
from psilab.plan.catalog import Catalog
from psilab.terminal import say, stderr


def add_inventory(parser: argparse.ArgumentParser, *, required: bool = False) -> None:
    default = "" if required else " (default: this machine alone)"
    parser.add_argument(
        "-i",
        "--inventory",
        type=Path,
        required=required,
        help=f"an Ansible inventory with the groups servers and clients{default}",
    )


def add_programs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--programs",
        type=Path,
        metavar="DIR",
        help="use DIR/bin/psi here and DIR/ARCH/bin/psi on devices, as they are "
        "(default: psilab's own, with the devices' programs made as needed)",
    )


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
