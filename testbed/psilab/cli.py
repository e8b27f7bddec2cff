"""The psilab command: its arguments, its errors and its exit status."""

import argparse
import io
import signal
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path

from psilab import commands
from psilab.errors import PsilabError
from psilab.terminal import say

INTERRUPTED = 130


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="psilab",
        description="Measures private set intersection on this machine or on your devices.",
        epilog="Exit status: 0 done; 1 a run failed or a device needs fixing; 2 bad usage.",
        allow_abbrev=False,
    )
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def add(name: str, summary: str) -> argparse.ArgumentParser:
        command = subparsers.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        command.set_defaults(command=getattr(commands, name))
        return command

    run = add("run", "run an experiment, or resume it, and write its report")
    run.add_argument("experiment", type=Path, metavar="EXPERIMENT.toml")
    run.add_argument("--out", type=Path, metavar="DIR", help="for records.jsonl and the report")
    run.add_argument("--dry-run", action="store_true", help="list the cases, and touch no device")
    report = add("report", "rebuild the tables, plots and report.html from DIR/records.jsonl")
    report.add_argument("folder", type=Path, metavar="DIR")
    doctor = add("doctor", "deploy, check each device and link, and say what to fix")
    clean = add("clean", "remove all that psilab put on the devices")

    for command in (run, doctor, clean):
        default = "" if command is clean else " (default: this machine alone)"
        command.add_argument(
            "-i",
            "--inventory",
            type=Path,
            required=command is clean,
            help=f"an Ansible inventory with the groups servers and clients{default}",
        )
    for command in (run, doctor):
        command.add_argument(
            "--programs",
            type=Path,
            metavar="DIR",
            help="use DIR/bin/psi here and DIR/ARCH/bin/psi on devices, as they are "
            "(default: the checkout's build/, with the devices' programs made as needed)",
        )
    return parser


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    say(commands.stderr, f"psilab: warning: {message}")


def main(words: Sequence[str] | None = None) -> int:
    arguments = vars(_parser().parse_args(words))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    warnings.showwarning = _show_warning
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:  # as nohup leaves it
            signal.signal(number, signal.default_int_handler)
    try:
        status: int = arguments.pop("command")(**arguments)
    except PsilabError as error:
        say(commands.stderr, f"psilab: {error}")
        return error.exit_status
    except OSError as error:
        say(commands.stderr, f"psilab: {error}")
        return 1
    except KeyboardInterrupt:
        say(commands.stderr, "psilab: interrupted; finished runs are kept, and a rerun resumes")
        return INTERRUPTED
    return status
