"""deploy, check each device and link, and say what to fix"""

import argparse
from pathlib import Path

from psilab.commands.common_args import add_inventory, add_programs
from psilab.devices.doctor import examine_all
from psilab.plan.catalog import Catalog
from psilab.run.testbed import devices_of, install
from psilab.terminal import stdout


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_inventory(parser)
    add_programs(parser)


def run(inventory: Path | None, programs: Path | None) -> int:
    catalog = Catalog(programs)
    with install(devices_of(inventory), inventory, programs, catalog) as fleet:
        return 0 if examine_all(fleet, stdout) else 1
