"""Unions and counts, from files to the output, and what a server allows."""

import json

import pytest

from command import Psi, run_pair
from service import Client, contents
from sets import write_files, write_items

QUICK = ("--protocol", "paillier", "--modulus-bits", 1024, "--insecure")
UNION = (*QUICK, "--op", "union")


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


@pytest.mark.parametrize("protocol", [QUICK, ("--protocol", "dh")], ids=["paillier", "dh"])
def test_a_count_is_one_number_and_its_summary_has_the_unions_size(psi, release, sets, protocol):
    if protocol is QUICK:
        psi = release  # the sanitizers slow Paillier's arithmetic eightfold
    server, client = run_pair(
        psi, psi, sets, [*protocol, "--op", "intersect,count"], ["--op", "count", "--insecure"]
    )
    assert (server.result(), client.result()) == (b"", b"7\n")
    assert "the union has 313" in client.err
    assert "313" not in server.err


@pytest.mark.parametrize(
    ("server_args", "client_args", "words"),
    [
        (["--protocol", "dh"], ["--op", "count"], "operation mismatch"),
        (["--protocol", "dh", "--op", "count"], [], "operation mismatch"),
        ([*QUICK, "--op", "count,intersect"], ["--op", "union"], "intersect or count.*union"),
        ([], ["--op", "count"], "bark has no operation count; these do: dh, paillier"),
        (["--min-client-size", 21], [], "has 20 items.*min-client-size is 21"),
    ],
)
def test_the_server_decides(psi, sets, server_args, client_args, words):
    server, client = run_pair(psi, psi, sets, server_args, client_args)
    client.assert_fails(1, words)
    assert server.status == 1


@pytest.mark.parametrize(
    ("server", "args", "words"),
    [
        (b"", ("--protocol", "dh", "--op", "union"), "no operation union; these do: paillier$"),
        (b"", (*QUICK, "--op", "union,count"), "a client asks for one op"),
        (b"", QUICK[:4], "needs --insecure: a modulus of 1,024 bits"),
        (b"", (*QUICK[:2], "--fpr", "2^-29"), "needs --insecure.*give away hashes"),
        (b"a\n" + b"x" * 4097, UNION, "line 2.*union's limit of 4096 bytes"),
    ],
    ids=["dh", "two", "1024", "loose", "too long"],
)
def test_what_cannot_run_is_refused(psi, tmp_path, server, args, words):
    psi.local(write_files(tmp_path, server, b""), *args).assert_fails(2, words)


def test_a_database_never_counts(db):
    db.build(range(5), "--protocol", "dh")
    words = ("serve", "--db", db.path, "--listen", "127.0.0.1:0", "--op", "count")
    db.psi.run(*words).assert_fails(2, "a count needs a fresh key")


def test_a_stored_filter_outlasts_its_process_and_a_change_replaces_it(psi, tmp_path):
    def query(client):
        sets = write_items(tmp_path, range(5), client)
        kept = ["--insecure", "--state", tmp_path / "state", "--stats", tmp_path / "stats"]
        assert run_pair(psi, psi, sets, QUICK, kept)[1].result() == sets.expected
        return json.loads((tmp_path / "stats").read_text())["precomputed"]

    assert list(map(query, [(4, 9), (9, 4), (3, 9), (3, 9)])) == [False, True, False, True]
    assert len(list((tmp_path / "state").glob("filter-*"))) == 1


def test_a_databases_state_is_not_overwritten(db, sets):
    db.build(range(5), "--protocol", "oprf")
    client = Client(db)
    with db.serve():
        client.query(range(3))
    before = contents(client.path)
    _, outcome = run_pair(db.psi, db.psi, sets, QUICK, ["--insecure", "--state", client.path])
    outcome.assert_fails(2, "a state of its own")
    assert contents(client.path) == before


@pytest.mark.parametrize(("tree", "qemu"), [("arm64", "qemu-aarch64"), ("armhf", "qemu-arm")])
def test_an_emulated_arm_client_gets_a_union(release, tmp_path, tree, qemu):
    sets = write_items(tmp_path, "ab", "b")
    _, client = run_pair(release, Psi(tree, (qemu,)), sets, [*UNION, "--fpr", "2^-30"], UNION)
    assert client.result() == b"b\na\n"
