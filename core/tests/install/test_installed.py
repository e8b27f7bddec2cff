"""What `make install` and a wheel give, away from the checkout. `make pytest` builds the wheel."""

import os
import re
import shutil
import socket
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

TOP = Path(__file__).parents[3]
EXAMPLES = TOP / "examples"


def output(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Moved after it was installed, as a package's files are."""
    folder = tmp_path_factory.mktemp("install")
    output("cmake", "--install", TOP / "build/gcc", "--prefix", folder / "staged")
    return (folder / "staged").rename(folder / "prefix")


def test_the_library_exports_its_header_and_no_more(prefix):
    header = re.sub(
        r"/\*.*?\*/|typedef \w+ \w+_fn.*?;|#define psi_\w+",
        "",
        (prefix / "include/psilab.h").read_text(),
        flags=re.S,
    )
    exported = output("nm", "-D", "--defined-only", "-j", prefix / "lib/libpsilab.so").split()
    assert set(exported) == set(re.findall(r"\b(psi_\w+)\(", header))


def test_an_example_builds_with_pkg_config(prefix, tmp_path):
    places = {"PKG_CONFIG_PATH": prefix / "lib/pkgconfig", "LD_LIBRARY_PATH": prefix / "lib"}
    env, program = os.environ | places, tmp_path / "intersect"
    flags = output("pkg-config", "--cflags", "--libs", "psilab", env=env).split()
    output("cc", "-Wall", "-Wextra", "-Werror", EXAMPLES / "intersect.c", *flags, "-o", program)
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    with subprocess.Popen([program, "serve", address, "fig", "plum"], env=env) as server:
        assert output(program, "query", address, "pear", "plum", env=env) == "plum\n"
    assert server.returncode == 0


def test_an_example_builds_with_cmake_and_brings_its_own_transport(prefix, tmp_path):
    output("cmake", "-G", "Ninja", "-S", EXAMPLES, "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    output("cmake", "--build", tmp_path, "--parallel", "1")
    serve = [prefix / "bin/psi", "serve", "--set", EXAMPLES / "server.txt", "--once"]
    item = (EXAMPLES / "server.txt").read_text().splitlines()[0]
    with subprocess.Popen([*serve, "--listen", ":0"], stderr=subprocess.PIPE, text=True) as server:
        port = server.stderr.readline().rpartition(":")[2].strip()
        assert output(tmp_path / "transport", port, item) == "yes\n"
        server.communicate()
    assert server.returncode == 0


def test_the_man_page_is_sound_and_has_every_flag(prefix):
    page = prefix / "share/man/man1/psi.1"
    shown = output("sh", "-c", 'groff -man -ww -Tascii -P-cbou "$0" 2>&1', page)
    assert "warning" not in shown
    for flag in re.findall(r"^  (--\S+ \S*)", output(prefix / "bin/psi", "serve", "-h"), re.M):
        assert flag.strip() in shown


@pytest.mark.parametrize(
    ("line", "choices"),
    [
        ("psi pr", "prepare protocols probe"),
        ("psi db r", "remove rotate"),
        ("psi db build --set x --co", "--column"),
        ("psi query --insecure --kind e", "email"),
        ("psi local --filter b", "bloom"),
        ("psi local --out -", ""),
    ],
)
def test_bash_completes(prefix, line, choices):
    script = """. "$0"; COMP_WORDS=("${@:2}"); COMP_CWORD=$(($# - 2)); _psi "$1"
                echo "${COMPREPLY[*]}" """
    completion = prefix / "share/bash-completion/completions/psi"
    got = output("bash", "-c", script, completion, prefix / "bin/psi", *line.split())
    assert got.split() == choices.split()


def test_the_wheel_works_away_from_the_checkout(tmp_path):
    venv = tmp_path / "venv"
    (wheel,) = (TOP / "build/test-wheel").glob("*.whl")
    output(sys.executable, "-m", "venv", "--without-pip", venv)
    install = ["install", "--no-deps", "--no-index", "--no-compile", wheel]
    output(sys.executable, "-m", "pip", "--python", venv / "bin/python", *install)
    (packages,) = venv.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    env = {"PATH": f"{venv}/bin:{os.environ['PATH']}", "HOME": tmp_path}
    away = {"cwd": tmp_path, "env": env}

    assert output("python", "examples/intersect.py", **away) == "['Grace@Example.com']\n" * 2
    sets = ["--server-set", "examples/server.txt", "--client-set", "examples/client.txt"]
    assert "@" in output("psi", "local", *sets, **away)
    assert (venv / "share/man/man1/psi.1").exists()
    (tmp_path / "tiny.toml").write_text('protocols = ["bark"]\nsizes = [[64, 8]]\nrepeats = 1\n')
    output("psilab", "run", "tiny.toml", "--out", "out", **away)
    assert (tmp_path / "out/report.html").exists()
    assert (packages / "psilab/experiments/smallest.toml").exists()
    assert (packages / "psilab/commands/reproduce/papers/kkrt16/paper.toml").exists()

    # The copy of the sources has the playbooks, and all that builds a device's program.
    where = "from psilab.devices import build_tree; print(build_tree.folder())"
    source = Path(output("python", "-c", where, **away).strip())
    assert source.is_relative_to(tmp_path / ".cache")
    assert (source / "ansible/deploy.yml").exists()
    assert "aarch64-linux-gnu-gcc" in output("make", "-C", source, "--dry-run", "arm64", **away)
    assert os.access(source / "scripts/static-libraries.sh", os.X_OK)
    output("cmake", "-G", "Ninja", "-S", source, "-B", tmp_path / "tree")
