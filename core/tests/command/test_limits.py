"""What a served database allows its clients: budgets, memory and places."""

import time
from concurrent.futures import ThreadPoolExecutor

from peers import Fault, connect, proxy
from service import Client, contents, numbered


def test_a_budget_is_kept_across_restarts_and_shared_without_certificates(db):
    db.build(numbered(0, 10))
    one, another = Client(db), Client(db, "another", stateful=False)
    with db.serve("--budget", 10):
        one.try_prepare(11).assert_fails(1, "--budget of 10")
        assert one.prepare(10).budget_left == 10
        assert "6 items are left" in one.query(numbered(8, 12) * 2).said
    db.rotate()
    with db.serve("--budget", 10):
        assert another.query(numbered(8, 12)).budget_left == 2
        one.try_query(numbered(8, 11)).assert_fails(1, "budget", "3 items", "2 of 10 left")
        assert one.query(numbered(9, 11)).budget_left == 0
        another.try_query(numbered(0, 1)).assert_fails(1, "budget")


def test_a_refusal_costs_neither_budget_nor_slots(db):
    db.build(numbered(0, 10), "--protocol", "gc")
    client = Client(db)
    with db.serve("--budget", 3):
        client.prepare(3)
        before = contents(db.path), contents(client.path)
        client.try_query(numbered(8, 12)).assert_fails(1, "budget")
        assert (contents(db.path), contents(client.path)) == before
        assert client.query(numbered(8, 11)).slots_taken == 3


def test_a_certificates_subject_has_a_budget_of_its_own(db, keys):
    def budget_left(certificate):
        args = [*keys.trust("ca"), *(keys.own(certificate) if certificate else [])]
        return Client(db, "state", *args).query(numbered(8, 11)).budget_left

    db.build(numbered(0, 10))
    tls = [*keys.own("server"), *keys.trust("ca"), "--tls-clients", "optional"]
    with db.serve("--budget", 10, *tls):
        assert [budget_left(name) for name in ("client", None, "branch", None)] == [7, 7, 7, 4]
    with db.serve("--budget", 10, *tls):
        assert budget_left("renewed") == 4
        stranger = Client(db, "state", *keys.trust("ca"), *keys.own("stranger"))
        stranger.try_query(numbered(0, 1)).assert_fails(1, "TLS")


def test_a_budget_renews_after_its_period(db):
    db.build(numbered(0, 10))
    client = Client(db)
    with db.serve("--budget", 3, "--budget-period", 10**6):
        client.query(numbered(8, 11))
        time.sleep(1)
        client.try_query(numbered(8, 9)).assert_fails(1, "budget")
    with db.serve("--budget", 3, "--budget-period", 1):
        assert client.query(numbered(8, 9)).budget_left == 2


def test_clients_at_once_cannot_overdraw_a_budget(db):
    def ask(_):
        return Client(db, stateful=False).try_query(numbered(8, 11))

    db.build(numbered(0, 10))
    with db.serve("--budget", 10), ThreadPoolExecutor(8) as pool:
        outcomes = sorted(pool.map(ask, range(8)), key=lambda outcome: outcome.status)
    assert [outcome.result() for outcome in outcomes[:3]] == [db.among(numbered(8, 11))] * 3
    for outcome in outcomes[3:]:
        outcome.assert_fails(1, "budget")


def test_the_memory_cap_refuses_a_large_client_and_the_server_goes_on(db):
    db.build(numbered(0, 10), "--protocol", "gc", "--batch", 65536)
    client = Client(db, stateful=False)
    with db.serve("--max-memory", 4, "--max-clients", 1) as server:
        for _ in range(5):
            client.try_query(numbered(0, 2000)).assert_fails(1, "server.*out of memory")
            client.query(numbered(8, 12))
        assert "within max-memory" in server.next_line()


def test_a_stalled_client_holds_up_no_client_and_no_writer(db):
    def meanwhile(header):
        db.add(numbered(10, 11))
        Client(db, "another").query(numbered(8, 12))
        db.rotate()
        passed.append(True)
        return header

    db.build(numbered(0, 10), "--protocol", "gc")
    client, passed = Client(db), []
    with db.serve("--budget", 100), connect(db.address) as silent:
        assert silent.recv(1)
        client.prepare(4)
        expected = db.among(numbered(8, 12))
        with proxy(db.address, Fault("server", 2, meanwhile, hang_up=False)) as (address, _):
            outcome = client.try_query(numbered(8, 12), address=address)
    assert passed
    assert outcome.result() == expected  # by the version in its setup header


def test_a_crowd_sees_each_update_whole(db):
    """Update n adds item n and item -n together."""

    def visit(number):
        client = Client(db, f"state{number}")
        client.try_prepare(8).result()
        for _ in range(2):
            acknowledged = set(db.items) & set(asked)
            found = set(map(int, client.try_query(asked).result().split()))
            assert acknowledged <= found <= set(asked) - {10**6}
            assert found == {-item for item in found}

    db.build([0, *range(100, 5000)], "--protocol", "gc")
    asked = [*range(-6, 7), 10**6]
    with db.serve(), ThreadPoolExecutor(12) as pool:
        visits = pool.map(visit, range(12))
        for number in range(1, 7):
            db.add([number, -number, *range(number * 10**4, number * 10**4 + 10)])
            if number == 4:
                db.rotate()
        assert len(list(visits)) == 12


def test_writers_at_once_lose_no_update(db):
    def write(number):
        if number == 3:
            return db.run("rotate")
        return db.run("add", items=[*range(number * 10, number * 10 + 10), "common"])

    db.build(range(-5000, 0), "--protocol", "gc")
    with ThreadPoolExecutor(6) as pool:
        outcomes = list(pool.map(write, range(6)))
    assert [outcome.result() for outcome in outcomes] == [b""] * 6
    assert sum(outcome.err.startswith("added 11 ") for outcome in outcomes) == 1
    db.items |= {*range(30), *range(40, 60), "common"}
    with db.serve():
        Client(db).query([*range(0, 70, 5), "common"])


def test_of_builders_at_once_one_wins(db):
    with ThreadPoolExecutor(3) as pool:
        outcomes = list(pool.map(lambda number: db.run("build", items=[number]), range(3)))
    db.items = {number for number in range(3) if outcomes[number].status == 0}
    assert len(db.items) == 1
    for number in {0, 1, 2} - db.items:
        outcomes[number].assert_fails(2, "holds a database already")
    with db.serve():
        Client(db).query(range(3))
