import json
import re

import pytest

from local_lab import PROGRAMS, Lab
from psilab import paths
from psilab.devices.device import LOCAL, Device
from psilab.errors import UsageError
from psilab.plan.catalog import Catalog
from psilab.plan.experiment import read_experiment

BASE = {"protocols": '["bark"]', "sizes": "[[10, 10]]"}


@pytest.fixture(scope="module")
def catalog():
    return Catalog(PROGRAMS)


@pytest.fixture
def read(tmp_path, catalog):
    def read(tail="", devices=(LOCAL,), encoding="utf-8", **keys):
        lines = [f"{key} = {value}" for key, value in (BASE | keys).items() if value]
        path = tmp_path / "trial.toml"
        path.write_text("\r\n".join([*lines, tail]), encoding)
        return read_experiment(path, catalog, devices)

    return read


def test_options_multiply_only_the_protocols_that_have_them(read):
    cases = read(protocols='["bark", "gc", "gc"]', fpr='[1e-3, "2^-20"]').cases
    defaults = {"filter": "cuckoo", "batch": 1024, "adversary": "malicious", "labels": "one"}
    assert [(case.protocol, dict(case.options)) for case in cases] == [
        ("bark", {"hashing": "tables", "masks": "packed", "label-size": 0, "hybrid-bits": 128}),
        ("gc", {"fpr": 1e-3, **defaults}),
        ("gc", {"fpr": 2**-20, **defaults}),
    ]


def test_an_insecure_protocol_needs_the_setting_which_both_parties_get(read):
    with pytest.raises(UsageError, match="naive is not secure"):
        read(protocols='["naive"]')
    with pytest.raises(UsageError, match="not true or false"):
        read(insecure='"no"')
    (case,) = read(protocols='["naive"]', insecure="true").cases
    assert all("--insecure" in case.bench_words(role, "") for role in ("server", "client"))
    assert "--insecure" not in read().cases[0].bench_words("client", "")


def test_each_protocol_runs_the_operations_that_it_has(read):
    cases = read(protocols='["bark", "dh"]', op='["intersect", "count"]').cases
    assert [dict(case.options).get("op") for case in cases] == [None, None, "count"]
    with pytest.raises(UsageError, match="dh has no operation union; these do: circuit, paillier"):
        read(protocols='["dh"]', op='"union"')
    with pytest.raises(UsageError, match="only intersect goes with"):
        read(protocols='["dh"]', op='"count"', updates="1")


def test_auto_takes_only_the_options_that_leave_it_its_choices(read):
    options = {"fpr": "1e-15", "epsilon": "2"}
    cases = read(protocols='["auto", "gc"]', op='["intersect", "sum"]', **options).cases
    assert [dict(case.options) for case in cases if case.protocol == "auto"] == [
        {},
        {"epsilon": 2, "op": "sum"},
    ]
    assert "--protocol=auto" in cases[0].bench_words("server", "")


def test_a_new_protocol_and_its_operation_need_only_be_listed(tmp_path):
    new = {"name": "toy", "ops": ["parity", "intersect"], "options": [], "database": False}
    new |= {"insecure": False, "server_learns": "", "client_learns": ""}
    lab, path = Lab(tmp_path), tmp_path / "toy.toml"
    lab.wrap_psi(f"[ $1 = protocols ] && echo '{json.dumps([new])}' && exit")

    def options(keys):
        path.write_text(f'protocols = "toy"\nsizes = [[4, 4]]\n{keys}')
        return [
            case.options for case in read_experiment(path, Catalog(lab.programs), [LOCAL]).cases
        ]

    assert options("") == [()]
    assert options('op = ["parity", "intersect"]') == [(), (("op", "intersect"),)]
    with pytest.raises(UsageError, match="only intersect and count go with peers or clocks"):
        options('clocks = "files"')


def test_options_may_be_words(read):
    cases = read(protocols='["oprf", "dh"]', group='["p256", "modp2048"]').cases
    assert [dict(case.options).get("group") for case in cases] == ["p256", "p256", "modp2048"]
    assert "group=modp2048" in str(cases[-1])


def test_a_word_applies_to_the_protocols_that_take_it(read):
    cases = read(protocols='["gc", "oprf", "dh"]', group='"modp2048"').cases
    assert [dict(case.options).get("group") for case in cases] == [None, "ristretto255", "modp2048"]
    with pytest.raises(UsageError, match="group: unknown value 'modp2048'"):
        read(protocols='"oprf"', group='"modp2048"')


def test_only_a_protocol_with_a_database_is_prepared_and_updated(read):
    cases = read(protocols='["bark", "gc"]', prepared='[0, "2^8"]', updates="3").cases
    assert [case.db_benchmark for case in cases] == [None, (0, 3), (256, 3)]
    assert "prepared=256 updates=3" in str(cases[-1])


@pytest.mark.parametrize(
    ("keys", "db_benchmark"), [({}, None), ({"updates": "0"}, (4, 0)), ({"prepared": "7"}, (7, 0))]
)
def test_either_key_makes_a_run_a_stored_one(read, keys, db_benchmark):
    [case] = read(protocols='"gc"', sizes="[[10, 4]]", **keys).cases
    assert case.db_benchmark == db_benchmark
    assert ("--scratch=here" in case.bench_words("client", "here")) == bool(db_benchmark)


def test_each_matrix_takes_the_rest_from_the_top(read):
    matrices = '[[matrix]]\n[[matrix]]\nprotocols = "gc"\nsizes = [["2^20", 4]]'
    cases = read(matrices, threads="2").cases
    assert [(c.protocol, c.server_size, c.threads) for c in cases] == [
        ("bark", 10, 2),
        ("gc", 2**20, 2),
    ]


def test_each_party_has_its_threads(read):
    cases = read(threads="[1, 2]", server_threads='["same", 2]').cases
    flags = [[*case.party_flags("server"), *case.party_flags("client")] for case in cases]
    threads = [[flag[-1] for flag in own if flag.startswith("--threads=")] for own in flags]
    assert threads == [["1", "1"], ["2", "1"], ["2", "2"]]


def test_a_key_names_the_servers_threads_and_encryption_only_where_they_are_not_the_default(read):
    usual, *others = read(server_threads="[1, 4]", encryption='["none", "pair-key"]').cases
    assert not {"server_threads", "encryption"} & json.loads(usual.key).keys()
    assert len({case.key for case in (usual, *others)}) == 4


def test_cases_cover_every_pair_of_devices_and_take_their_cores(read):
    devices = [
        Device("both", serves=True, queries=True, addresses={"usb": "192.0.2.1"}, cpus="3"),
        Device("pi", serves=False, queries=True),
    ]
    cases = read(devices=devices, links='"usb"').cases
    assert [(c.server, c.client, c.server_cpus, c.cpus) for c in cases] == [
        ("both", "both", "3", "3"),
        ("both", "pi", "3", None),
    ]
    assert {c.cpus for c in read(devices=devices, cpus='[0, "4-7"]').cases} == {"0", "4-7"}


def test_all_and_same_name_back_ends(read, catalog):
    cases = read(backends='"all"', server_backends='"same"').cases
    assert [(c.server_backend, c.backend) for c in cases] == [(b, b) for b in catalog.backends]
    assert read().cases[0].server_backend == "auto"


def test_files_from_windows_read_the_same(read):
    assert read(title='"Zoë"', encoding="utf-8-sig") == read(title='"Zoë"')


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"repeat": "3"}, "unknown key 'repeat'; did you mean 'repeats'?"),
        ({"protocols": '["brak"]'}, "unknown protocol 'brak'; did you mean 'bark'?"),
        ({"protocols": ""}, "protocols is missing"),
        ({"sizes": "[]"}, "sizes is missing or empty"),
        ({"sizes": "[10, 10]"}, "sizes: 10 is not a pair"),
        ({"sizes": "[[-1, 10]]"}, "sizes: -1 is not a whole number"),
        ({"sizes": '[["2^31", 1]]'}, "sizes: '2^31'"),
        ({"sizes": "[[nan, 1]]"}, "sizes: nan"),
        ({"backends": '["same"]'}, "unknown back end 'same'"),
        ({"threads": "true"}, "threads: True"),
        ({"repeats": "0"}, "repeats: 0"),
        ({"repeats": "1.5"}, "repeats: 1.5"),
        ({"links": '["wfi"]'}, "links: 'wfi' is not a link"),
        ({"links": '["\\u0000"]'}, "is not a link"),
        ({"links": '["10gbit,1s"]'}, "in flight"),
        ({"cpus": '"7-4"'}, "cpus: '7-4'"),
        ({"fpr": "1e-3"}, "fpr applies to none"),
        ({"protocols": '"gc"', "fpr": "2"}, "fpr: 2"),
        ({"protocols": '"gc"', "filter": '"blom"'}, "filter: unknown value 'blom'; did you mean"),
        ({"protocols": '"dh"', "group": "2048"}, "group: unknown value 2048"),
        ({"prepared": "8"}, "prepared applies to none"),
        ({"protocols": '"gc"', "prepared": "-1"}, "prepared: -1 is not a whole number"),
        ({"protocols": '"gc"', "updates": "11"}, "updates: 11 is more than the server's 10"),
        ({"title": "7"}, "title: 7"),
        ({"tail": "[[matrix]]\nrepeats = 2"}, "repeats holds for the whole file"),
        ({"tail": "[matrix]\nthreads = 2"}, "[[matrix]]"),
        (
            {"server_threads": "0"},
            'server_threads: 0 is not a whole number from 1 to 256, nor "same"',
        ),
        ({"encryption": '"pairkey"'}, "unknown encryption 'pairkey'; did you mean 'pair-key'"),
        ({"tail": "[[matrix]]\nthreads = 0"}, "matrix.threads: 0 is not a whole number"),
        ({"tail": "[programs.x]\nboth = 3"}, "programs.x.both: 3 is not a list of words"),
        ({"tail": '[programs.x]\nboth = ["x", "{out}"]\nhere = "/"'}, "unknown key 'here'"),
        ({"op": '"cuont"'}, "op: unknown operation 'cuont'; did you mean 'count'?"),
        ({"tail": "x = = 1"}, "line 3"),
        ({"title": '"Zoë"', "encoding": "latin-1"}, "line 3 is not UTF-8"),
        ({"encoding": "utf-16"}, "line 1 is not UTF-8; save the file as UTF-8"),
        ({"threads": list(range(1, 257)), "cpus": list(range(400))}, "102,400 cases"),
    ],
)
def test_a_mistake_is_named(read, keys, words):
    with pytest.raises(UsageError, match=re.escape(words)):
        read(**keys)


@pytest.mark.parametrize("path", sorted((paths.PACKAGE / "experiments").glob("*.toml")), ids=str)
def test_the_shipped_experiments_are_sound(path, catalog):
    expected = {
        "peers": {"bark", "vole", "secretflow-rr22-low", "oprf", "openmined"},
        "jobs": {"vole", "secretflow-rr22-unique"},
        "apsi": {"he", "apsi"},
        "advice-labels": {"he", "bark", "vole"},
        "paillier": {"paillier", "python-paillier"},
        "link-speed": {"vole", "bark", "volepsi", "libote-kkrt", "secretflow-rr22-unique"},
        "openmined": {"oprf", "openmined"},
        "circuit": {"circuit", "volepsi-circuit"},
        "libote": {"bark", "libote-kkrt"},
    }.get(path.stem, {"gc"})
    assert {case.protocol for case in read_experiment(path, catalog, [LOCAL]).cases} >= expected
