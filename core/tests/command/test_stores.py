"""Stores that are damaged, newer, mixed up or short of space, and who may read them."""

import os
import signal
import stat
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from command import PHASES, Psi
from service import LEDGER, Client, back_up, contents, file_of, kinds, numbered, wait_until
from watch import Watch

PAGE = 4096
ASKED = [0, 1, 1199, 1200, 1201]


def flip(offset):
    def alter(data):
        altered = bytearray(data)
        altered[offset] ^= 1
        return altered

    return alter


def overwrite(offset, value):
    return lambda data: data[:offset] + value + data[offset + len(value) :]


def injuries(name, data):
    """Ways to spoil a file, each with what its refusal says, and whether every command sees it."""
    yield None, "missing|No such file", True
    for length in (0, len(data) // 2, len(data) - 1):
        yield lambda data, length=length: data[:length], "damaged", True
    yield lambda data: data + b"\0", "damaged", True
    yield flip(0), "damaged", True
    if name == LEDGER:
        yield overwrite(60, (9).to_bytes(4, "big")), "version 9", True
        ends = range(2 * PAGE - 1, len(data), PAGE)  # SQLite fills a page from its end
        yield from ((flip(end), "damaged", False) for end in ends)
    else:
        yield overwrite(8, (2).to_bytes(8, "little")), "version 2|damaged", True
        yield from ((flip(offset), "damaged", False) for offset in (PAGE, -1))


def each_injury(folder):
    """Spoils each file in each way. Yields a judge of one command's outcome."""
    restore = back_up(folder)
    for name, data in contents(folder).items():
        for alter, cause, plain in injuries(name, data):
            if alter:
                (folder / name).write_bytes(alter(data))
            else:
                (folder / name).unlink()
            before = contents(folder)

            def refused(outcome, name=name, cause=cause, plain=plain, before=before):
                if outcome.status == 0 and not plain:
                    return False
                outcome.assert_fails(2, name, cause)
                assert contents(folder) == before
                return True

            yield name, refused
            restore()


@pytest.fixture
def client(db):
    """Has slots and a backlog, and its database has a log."""
    db.build(range(1200), "--protocol", "gc")
    client = Client(db)
    with db.serve("--budget", 100):
        client.prepare(len(ASKED) + 1)
        db.add([1200])
        db.remove([0])
        client.query([0])
    assert kinds(client.path) == ["added", "filter", LEDGER, "removed", "slots"]
    return client


def test_a_damaged_state_is_refused_and_left_alone(db, client):
    restore_server = back_up(db.path)
    for name, refused in each_injury(client.path):
        restore_server()
        with db.serve():
            outcome = client.try_query(ASKED)
        if not refused(outcome):
            assert name.startswith((LEDGER, "slots"))  # in unused space, or in a spent slot
            assert outcome.out == db.among(ASKED)


@pytest.mark.usefixtures("client")
def test_a_damaged_database_is_refused_and_left_alone(db):
    newcomer = Client(db, "newcomer", stateful=False)
    for name, refused in each_injury(db.path):
        assert refused(db.run("info")) or name == LEDGER
        with db.psi.start("serve", "--db", db.path, "--listen", ":0", "--once") as server:
            line = server.next_line()
            if line.startswith("listening"):
                outcome = newcomer.try_query(ASKED, address=line.split()[-1])
                assert outcome.out == (db.among(ASKED) if outcome.status == 0 else b"")
                line = ""
            served = server.finish()
        served.err = line + served.err
        refused(served)
        if not refused(db.run("add", items=range(2000, 2100))):
            assert db.info()["items"] == 1300


def test_damage_deep_in_a_large_filter_is_found_when_it_is_read(db):
    db.build(range(60_000), "--protocol", "gc", "--filter", "counting")
    client = Client(db)
    with db.serve():
        client.prepare(0)
        file = file_of(client.path, "filter")
        data = bytearray(file.read_bytes())
        for offset in range(PAGE + 2**20, PAGE + db.info()["filter_bytes"], PAGE):
            data[offset] ^= 1
        file.write_bytes(data)
        client.try_query(range(200)).assert_fails(2, file.name, "damaged")
    assert file.read_bytes() == data


def test_a_database_replaced_under_its_server_is_not_served(db, client):
    with db.serve() as server:
        back_up(db.path)()
        client.try_query(ASKED).assert_fails(1, "server.*its own side")
        assert "replaced" in server.next_line()


def test_a_store_of_the_other_kind_is_refused_and_left_alone(db, client):
    before = contents(db.path), contents(client.path)
    Client(db, db.path.name).try_query(ASKED).assert_fails(2, "not a client state")
    db.run("build", items=[1]).assert_fails(2, "holds a database already")
    folder, db.path = db.path, client.path
    for verb in ("build", "add"):
        db.run(verb, items=[1]).assert_fails(2, "not a database")
    db.psi.run("serve", "--db", db.path, "--listen", ":0").assert_fails(2, "not a database")
    assert (contents(folder), contents(client.path)) == before


def test_a_build_from_no_file_leaves_nothing(db):
    db.run("build", "--set", "absent.txt").assert_fails(2, "absent.txt", "No such file")
    assert not db.path.exists()


def test_a_record_never_overwrites_a_store(db, client):
    before = contents(db.path), contents(client.path)
    with db.serve():
        link = db.path.with_name("link")
        link.symlink_to(file_of(client.path, "slots"))
        for flag, file in (("--stats", client.path / LEDGER), ("--out", link)):
            client.try_query(ASKED, flag, file).assert_fails(2, flag, "--state")
    stats = ["--stats", file_of(db.path, "items")]
    serve = ["serve", "--db", db.path, "--listen", ":0", "--once", "--timeout", 0.3]
    db.psi.run(*serve, *stats).assert_fails(2, "--stats", "--db")
    assert (contents(db.path), contents(client.path)) == before


def test_stores_are_for_their_owner_alone(db):
    db.run("build", "--protocol", "gc", items=range(1000), umask=0).result()
    client = Client(db)
    with db.serve(umask=0):
        client.try_prepare(2, umask=0).result()
        db.run("add", items=[1000], umask=0).result()
        client.try_query([1000], umask=0).result()
    for folder in (db.path, client.path):
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700
        assert {stat.S_IMODE(file.stat().st_mode) for file in folder.iterdir()} == {0o600}


def test_prepare_checks_the_space_before_it_transfers(db):
    db.build(numbered(0, 10), "--protocol", "gc")
    client, watch = Client(db), Watch(db)
    disk = os.statvfs(db.path)
    slots = 2 * disk.f_blocks * disk.f_frsize // 160_000
    with db.serve(), watch.run() as address:
        client.try_prepare(slots, address=address).assert_fails(1, "not enough disk space")
    assert sum(map(len, watch.frames["server"])) < 20_000
    assert kinds(client.path) == [LEDGER]


@pytest.fixture
def small_disk(tmp_path):
    """A tmpfs of 1 MiB, and a psi that lives where it is mounted."""
    path = tmp_path / "disk"
    path.mkdir()
    script = 'mount -t tmpfs -o size=1m tmpfs "$0" && echo mounted && exec cat'
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("cannot mount a tmpfs")
        enter = ("nsenter", "--target", str(holder.pid), "--user", "--mount")
        yield path, Path(f"/proc/{holder.pid}/root{path}"), (*enter, "--preserve-credentials")


def test_a_disk_that_is_really_full(db, small_disk):
    inside, outside, enter = small_disk
    db.psi, db.path = Psi("gcc", enter), inside / "db"
    db.build(range(1000), "--protocol", "gc")
    client = Client(db)
    client.stats = inside.with_name("stats.json")
    with db.serve():
        client.prepare(2)
        with (outside / "ballast").open("wb", buffering=0) as ballast:
            assert ballast.write(bytes(2**20)) < 2**20
        for items in ([1000], range(1000, 1100)):
            db.run("add", items=items).assert_fails(1, "space")
        db.run("rotate").assert_fails(1, "space")
        client.try_prepare(4).assert_fails(1, "space")
        client.try_query([999, 1000]).assert_fails(1, "server.*its own side")

        (outside / "ballast").unlink()
        assert client.query([999, 1000]).slots_taken == 2
        db.add([1000])
        client.query([999, 1000])
    assert kinds(outside / "db") == ["filter", "items", LEDGER, "values"]


def test_a_benchmark_measures_a_whole_life_and_leaves_nothing(psi, tmp_path):
    record = psi.bench("gc", 1000, 4, "--prepared", 10, "--updates", 50, "--scratch", tmp_path)
    assert (record["correct"], record["precomputed"]) == (True, True)
    assert all(record["phases"][phase]["bytes"] > 0 for phase in PHASES)
    service = record["service"]
    assert (service["added"], service["slots_taken"], service["slots_left"]) == (50, 4, 6)
    assert record["client"]["storage_bytes"] > 6 * 5120 * 32
    assert all(record["server"]["setup_seconds"][step] > 0 for step in ("encryption", "filter"))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGINT], ids=["killed", "interrupted"])
def test_a_benchmark_that_is_cut_short_leaves_nothing(release, tmp_path, blow):
    bench = ["bench", "--protocol", "gc", "--server-size", 100, "--client-size", 1]
    slow = ["--prepared", 1000, "--link", "1mbit,1ms", "--scratch", tmp_path]
    with release.start(*bench, *slow, start_new_session=True) as running:
        wait_until(lambda: list(tmp_path.glob("*/client/slots-*")))
        (os.kill if blow == signal.SIGKILL else os.killpg)(running.process.pid, blow)
        wait_until(lambda: not list(tmp_path.iterdir()))


def test_a_benchmark_whose_every_process_is_terminated_leaves_nothing(release, tmp_path):
    bench = ["bench", "--protocol", "gc", "--server-size", 100, "--client-size", 1]
    slow = ["--prepared", 1000, "--link", "1mbit,1ms", "--scratch", tmp_path]
    with release.start(*bench, *slow) as running:
        wait_until(lambda: list(tmp_path.glob("*/client/**/slots-*")))
        pid = running.process.pid
        children = subprocess.check_output(["ps", "-o", "pid=", "--ppid", str(pid)]).split()
        for process in [*map(int, children), pid]:
            with suppress(ProcessLookupError):
                os.kill(process, signal.SIGTERM)
        wait_until(lambda: not list(tmp_path.iterdir()))
