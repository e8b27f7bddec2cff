"""The peers that need no template. `install` is the release that each was tried with."""

from psilab import paths
from psilab.plan.peer import FILES, Program

PARTIES = paths.PACKAGE / "run/peers/parties"
OPENMINED_FPR = 1e-9
"""For each item, as psi's default is."""


def _secretflow(*flags: str) -> Program:
    shared = ("{listen}", "{connect}", *flags)
    return Program(
        commands=(
            ("server", ("secretflow.py", "server", "{server_set}", "unused.csv", *shared)),
            ("client", ("secretflow.py", "client", "{client_set}", "{out}", *shared)),
        ),
        format="csv",
        retries=True,
        install="spu==0.9.5",
        here=PARTIES,
        package="spu",
        clocks=(FILES,),  # its one call reads and writes the files too
    )


OPENMINED = Program(
    commands=(
        (
            "server",
            ("openmined.py", "server", "{server_set}", "{listen_port}", str(OPENMINED_FPR)),
        ),
        ("client", ("openmined.py", "client", "{client_set}", "{connect_port}", "{out}")),
    ),
    retries=True,
    fpr=OPENMINED_FPR,
    install="openmined-psi==2.0.6",
    here=PARTIES,
    package="openmined-psi",
)

APSI = Program(
    commands=(("both", ("microsoft_apsi.py", "{server_set}", "{client_set}", "{out}")),),
    install="apsi==0.1.2",
    here=PARTIES,
    package="apsi",
)

PYTHON_PAILLIER = Program(
    commands=(("both", ("textbook_paillier.py", "{server_set}", "{client_set}", "{out}")),),
    fpr=2.0**-30,
    install="phe==1.5.0 gmpy2",
    here=PARTIES,
    package="phe",
)

KNOWN = {
    "secretflow-kkrt": _secretflow("KKRT"),
    "secretflow-rr22": _secretflow("RR22"),
    "secretflow-kkrt-unique": _secretflow("KKRT", "--unique"),
    "secretflow-rr22-unique": _secretflow("RR22", "--unique"),
    "openmined": OPENMINED,
    "apsi": APSI,
    "python-paillier": PYTHON_PAILLIER,
}
