"""A bench that also runs cases from the set files: every peer's, and psi's beside them."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from psilab.devices.fleet import LOCAL, Fleet
from psilab.devices.route import CannotRun
from psilab.devices.shell import RunError
from psilab.devices.two_device_run import Exchange
from psilab.plan.case import Case, Role
from psilab.plan.catalog import Catalog
from psilab.plan.experiment import Experiment
from psilab.plan.peer import Program
from psilab.run.measure import Bench
from psilab.run.peers.sets import Sets
from psilab.run.peers.trial import Trial
from psilab.run.records import Record

ASK_VERSION = "import importlib.metadata, sys; print(importlib.metadata.version(sys.argv[1]))"


class PeerBench(Bench):
    def __init__(
        self, experiment: Experiment, fleet: Fleet, catalog: Catalog, python: Path
    ) -> None:
        """`python` runs the peers that are Python packages."""
        super().__init__(experiment, fleet, catalog)
        self._python = str(python.absolute()) if python.parent.name else str(python)
        self._versions: dict[str, str] = {}

    def _require_able(self, case: Case, role: Role) -> None:
        if case.clock and self._fleet.devices[case.device_of(role)] is not LOCAL:
            what = "peers" if case.peer else "cases with a clock"
            raise CannotRun(f"{what} run on the controller alone; leave out the inventory")
        if peer := case.peer:
            if case.clock not in peer.clocks:
                raise CannotRun(f"{case.protocol} cannot be timed on the {case.clock} clock")
            if "both" in dict(peer.commands) and self._catalog.shapes(case.link):
                raise CannotRun("one command plays both parties, so no link can go between them")
            self._starts(peer)
        super()._require_able(case, role)

    def _installed_version(self, package: str) -> str:
        """Empty if it is not installed."""
        if package not in self._versions:
            words = [self._python, "-I", "-c", ASK_VERSION, package]
            try:
                asked = subprocess.run(words, capture_output=True, text=True, check=False)
            except OSError as error:
                raise CannotRun(f"cannot run {self._python}: {error.strerror}") from error
            self._versions[package] = asked.stdout.strip()
        return self._versions[package]

    def _start(self, peer: Program, first: str) -> list[str]:
        if peer.package:
            if not self._installed_version(peer.package):
                how = f"run `{self._python} -m pip install {peer.install}`"
                raise CannotRun(f"{peer.package} is not installed; {how}")
            return [self._python, "-I", str(peer.here / first)]
        name = first.format(here=peer.here)
        if found := shutil.which(peer.here / name if "/" in name else name):
            return [str(Path(found).absolute())]
        how = f"; to install it: {peer.install}" if peer.install else ""
        raise CannotRun(f"there is no program {name}{how}")

    def _starts(self, peer: Program) -> dict[str, list[str]]:
        return {party: self._start(peer, words[0]) for party, words in peer.commands}

    def _play(self, case: Case, exchange: Exchange) -> Record:
        if not case.clock:
            return super()._play(case, exchange)
        here = exchange.client.installation
        sets = Sets(Path(here.scratch), case.server_size, case.client_size)
        link = self._catalog.link(case.link)
        try:
            with tempfile.TemporaryDirectory(dir=here.scratch) as folder:
                trial = Trial(case, self._experiment, here.psi, link, sets, Path(folder))
                if not (peer := case.peer):
                    return Record.model_validate(trial.of_psi())
                version = self._installed_version(peer.package) if peer.package else peer.version
                return Record.model_validate(trial.of_peer(peer, self._starts(peer), version))
        except OSError as error:
            raise RunError(str(error)) from error
