"""remove all that psilab put on the devices"""

import argparse
from pathlib import Path

from psilab.commands.common_args import add_inventory
from psilab.devices import deploy
from psilab.terminal import say, stdout


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_inventory(parser, required=True)


def run(inventory: Path) -> int:
    problems = deploy.clean(inventory)
    for name, problem in problems.items():
        say(stdout, f"{name}: {problem or 'clean'}")
    return 1 if any(problems.values()) else 0
