"""The arguments that the commands which measure share."""

import argparse
from pathlib import Path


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
