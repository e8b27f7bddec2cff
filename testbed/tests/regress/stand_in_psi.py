"""A shell script that answers as psi does, with the figures that a test chooses."""

import json
import shlex

from psilab.commands.regress.comparison import Settings, compare, locate


def record(base=100, online=900, rounds=4, seconds=0.02, memory=8e6, correct=True):
    party = {"bytes_sent": (base + online) // 2, "cpu_seconds": seconds / 2}
    party["peak_memory_bytes"] = memory
    phases = {
        "base": {"seconds": 0, "bytes": base},
        "online": {"seconds": seconds, "bytes": online},
    }
    totals = {"seconds": seconds, "bytes": base + online, "rounds": rounds, "phases": phases}
    return {"schema": 1, "correct": correct, "server": party, "client": party} | totals


def listed(name, **fields):
    """A protocol as psi lists it."""
    usual = {"ops": ["intersect"], "options": [], "database": False, "insecure": name == "naive"}
    return {"name": name, "server_learns": "", "client_learns": ""} | usual | fields


def script(protocols=("toy",), backends=("portable",), before="", **figures):
    """`before` is shell code that runs at the start of each benchmark."""
    listing = [listed(name) for name in protocols]
    available = [{"name": name, "available": True} for name in backends]
    available.append({"name": "absent", "available": False})
    answers = [shlex.quote(json.dumps(x)) for x in (listing, available, record(**figures))]
    return f"""#!/bin/sh
[ "$1" = protocols ] && echo {answers[0]} && exit
[ "$1" = backends ] && echo {answers[1]} && exit
{before}
case "$*" in *--listen=*) echo 'listening on 127.0.0.1:1' >&2 ;; esac
echo {answers[2]}
"""


def stand_in(path, **how):
    path.write_text(script(**how))
    path.chmod(0o755)
    return path


def compared(folder, base, head, fail_on="all"):
    """Takes programs or revisions."""
    names = {"base": str(base), "head": str(head)}
    sources = {side: locate(name) for side, name in names.items()}
    return compare(names, sources, Settings(fail_on, True, False, folder / "cache"))


def found(result):
    return [(finding.verdict, finding.subject, finding.detail) for finding in result.findings]
