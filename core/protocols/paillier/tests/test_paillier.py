"""Unions, from files to the output, and the filter that a client stores."""

import json

import pytest

from command import QUICK_PAILLIER, Psi, assert_intersects, run_pair
from service import Client
from sets import write_files, write_items

UNION = (*QUICK_PAILLIER, "--op", "union")


def split(output, own):
    """The lines that have a fixed order, and the rest."""
    lines = output.split(b"\n")[:-1]
    return lines[:own], sorted(lines[own:])


def test_a_union_at_the_presets(psi, tmp_path):
    sets = write_files(tmp_path, b"a\n b \n" + b"x" * 4096 + b"\nb\nc\n", b"d\nc\nd\n")
    stats = tmp_path / "stats"
    outcome = psi.local(sets, "--protocol", "paillier", "--op", "union", "--stats", stats)
    assert split(outcome.result(), 2) == ([b"d", b"c"], [b"a", b"b", b"x" * 4096])
    record = json.loads(stats.read_text())
    assert [record[name] for name in ("op", "matches", "union_size")] == ["union", 1, 5]
    assert record["correct"]
    assert record["false_positive_bound"] <= 2**-40
    assert record["parameters"]["security_bits"] == 112


@pytest.mark.parametrize(
    ("form", "written"),
    [
        ("safe", [b"'=1+1", b"\\x1b[2J\\xff", b"a,'@b"]),
        ("raw", [b"\x1b[2J\xff", b"=1+1", b"a,@b"]),
        ("hex", [b"1b5b324aff", b"3d312b31", b"612c4062"]),
    ],
)
def test_the_servers_items_stay_text(psi, tmp_path, form, written):
    sets = write_files(tmp_path, b"=1+1\n\x1b[2J\xff\na,@b\n", b"")
    outcome = psi.local(sets, *UNION, "--kind", "bytes", "--peer-text", form)
    assert split(outcome.result(), 0) == ([], written)


def test_a_union_of_tables_has_their_key_columns(psi, tmp_path):
    server = b'secret,first,last\ns,"a;\nb",=c\ns,Ann,Lee\n'
    sets = write_files(tmp_path, server, b"last;own;first\nLee;o;Ann\n")
    outcome = psi.local(sets, *UNION, "--column", "first", "--column", "last")
    assert outcome.result() == b'first;last\nAnn;Lee\n"a;\\nb";\'=c\n'


def test_phone_numbers_keep_their_plus(release, tmp_path):
    sets = write_files(tmp_path, b"020 7946 0018\n+44 20 7946 0019\n", b"+442079460018\n")
    outcome = release.local(sets, *UNION, "--kind", "phone", "--region", "GB")
    assert outcome.result() == b"+442079460018\n+442079460019\n"


def test_a_stored_filter_outlasts_its_process_and_a_change_replaces_it(psi, tmp_path):
    def query(client):
        sets = write_items(tmp_path, range(5), client)
        kept = ["--insecure", "--state", tmp_path / "state", "--stats", tmp_path / "stats"]
        assert run_pair(psi, psi, sets, QUICK_PAILLIER, kept)[1].result() == sets.expected
        return json.loads((tmp_path / "stats").read_text())["precomputed"]

    assert list(map(query, [(4, 9), (9, 4), (3, 9), (3, 9)])) == [False, True, False, True]
    assert len(list((tmp_path / "state").glob("filter-*"))) == 1


def test_each_server_gets_a_filter_of_its_own_beside_a_databases(db, keys, tmp_path):
    def reuses(server_flags, client_flags):
        flags = ["--state", client.path, "--stats", client.stats, *client_flags]
        quick = [*QUICK_PAILLIER, "--fpr", "2^-30"]
        assert_intersects(db.psi, db.psi, sets, [*quick, *server_flags], [*quick, *flags])
        return json.loads(client.stats.read_text())["precomputed"]

    sets = write_items(tmp_path, range(5), (4, 9))
    db.build(range(5), "--protocol", "oprf")
    client = Client(db)
    anonymous, known = ([], []), (keys.own("server"), keys.trust("ca"))
    with db.serve():
        client.query(range(3))
        assert [reuses(*server) for server in [anonymous, known] * 2] == [False, False, True, True]
        assert not client.query(range(3)).whole_filter


@pytest.mark.parametrize(("tree", "qemu"), [("arm64", "qemu-aarch64"), ("armhf", "qemu-arm")])
def test_an_emulated_arm_client_gets_a_union(release, tmp_path, tree, qemu):
    sets = write_items(tmp_path, "ab", "b")
    flags = [*UNION, "--fpr", "2^-30"]
    _, client = run_pair(release, Psi(tree, (qemu,)), sets, flags, flags)
    assert client.result() == b"b\na\n"
