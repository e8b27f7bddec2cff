"""The default rate holds for a whole run, and no client takes a higher chance unawares."""

import json

import pytest

from command import run_pair
from service import Client, numbered


@pytest.mark.parametrize(("size", "rate"), [(1, 2**-40), (64, 2**-46), (65, 2**-47)])
def test_the_default_rate_follows_the_clients_size(release, size, rate):
    record = release.bench("oprf", 10, size)
    assert (record["parameters"]["fpr"], record["false_positive_bound"]) == (rate, rate * size)


def test_a_loose_rate_is_refused_on_both_sides(release, sets):
    for outcome in run_pair(release, release, sets, ["--protocol", "oprf", "--fpr", 0.5]):
        outcome.assert_fails(1, "must add --fpr 0.5 ")


def test_a_database_keeps_the_bound_for_65536_items_a_run(db):
    db.build(numbered(0, 10), "--protocol", "gc")
    assert db.info()["fpr"] == 2**-56
    client = Client(db, stateful=False)
    # A client that the bound lets through meets the budget, which spares this test the run.
    with db.serve("--budget", 2):
        client.try_query(range(2**16)).assert_fails(1, "budget")
        for flags in ([], ["--fpr", 0]):
            refused = client.try_query(range(2**16 + 1), *flags)
            refused.assert_fails(1, r"must add --fpr 2\^-56 ", "at most 65536 items")
        client.try_query(range(2**16 + 1), "--fpr", "2^-56").assert_fails(1, "budget")
        client.query(numbered(9, 11))
    assert json.loads(client.stats.read_text())["parameters"]["fpr"] == 2**-56


def test_a_client_may_prepare_at_any_rate_but_must_name_it_to_ask(db):
    db.build(numbered(0, 10), "--protocol", "gc", "--fpr", 1e-9)
    client, db.named = Client(db), []
    with db.serve():
        client.prepare(2)
        client.try_query(numbered(9, 11)).assert_fails(1, "must add --fpr 1e-09 ")
        db.named = ["--fpr", 1e-9]
        assert client.query(numbered(9, 11)).slots_taken == 2


def test_a_benchmark_of_a_database_may_spell_out_the_default(release):
    record = release.bench("oprf", 10, 4, "--fpr", 0, "--updates", 1)
    assert record["parameters"]["fpr"] == 2**-56
