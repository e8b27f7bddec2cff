"""Two authorities, certificates from each, and two pair keys."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

from command import BUILDS, Psi


@dataclass
class Keys:
    folder: Path

    def make(self, name, *options, signer=None, subject=None):
        files = ["-keyout", f"{name}.key", "-out", f"{name}.pem"]
        naming = ["-subj", f"/CN={subject or name}"]
        signing = ["-CA", f"{signer}.pem", "-CAkey", f"{signer}.key"] if signer else []
        curve = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc"]
        command = ["openssl", "req", "-x509", *curve, *files, *naming, *signing, *options]
        subprocess.run(command, cwd=self.folder, check=True, capture_output=True)

    def own(self, name):
        return ["--tls-cert", self.folder / f"{name}.pem", "--tls-key", self.folder / f"{name}.key"]

    def trust(self, name):
        return ["--tls-ca", self.folder / f"{name}.pem"]

    def pair(self, name="pair"):
        return ["--pair-key", self.folder / f"{name}.key"]


def make_keys(folder):
    keys = Keys(folder)
    keys.make("ca")
    keys.make("other-ca")
    keys.make("server", "-addext", "subjectAltName=IP:127.0.0.1,DNS:psi.example", signer="ca")
    keys.make("elsewhere", "-addext", "subjectAltName=DNS:other.example", signer="ca")
    keys.make("client", signer="ca")
    keys.make("renewed", signer="ca", subject="client")
    keys.make("branch", signer="ca")
    keys.make("clerk", signer="branch")
    keys.make("stranger", signer="other-ca")
    for name in ("pair", "other"):
        Psi(BUILDS[0]).run("keygen", "--out", keys.pair(name)[1]).result()
    return keys
