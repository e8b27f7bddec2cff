"""What the fixtures hold: make_fixtures.py does this with a release, and the test goes on from it.

Each database was built and its client prepared. One item was added and one removed, the client
asked about one, and then one more was added, of which the client has not heard.
"""

from dataclasses import dataclass

from command import naming
from service import Database, numbered
from sets import lines

KEPT, REMOVED = numbered(0, 2)
ADDED, ADDED_LATER, STRANGER = numbered(9000, 9003)
SLOTS = 5
BUDGET = 100
PAILLIER_CLIENT = [KEPT, STRANGER]
EMAIL_COLUMNS = ["--kind", "email", "--column", "home", "--column", "work"]


@dataclass
class Case:
    options: str
    size: int = 1000  # enough that the changes stay in the log, beside the bulk files

    @property
    def protocol(self):
        return self.options.split()[0]

    @property
    def has_slots(self):
        return self.protocol in ("gc", "nr", "rsa")

    @property
    def keeps_filter(self):
        return "--fpr" in self.options

    @property
    def has_labels(self):
        return "--label-size" in self.options

    @property
    def first_items(self):
        return [KEPT, REMOVED, *numbered(2, self.size)]

    @property
    def last_items(self):
        return {*self.first_items, ADDED, ADDED_LATER} - {REMOVED}

    def database(self, psi, folder):
        db = (LabeledDatabase if self.has_labels else Database)(psi, folder / "db")
        db.named = naming("--protocol", *self.options.split())
        return db


CASES = {
    "oprf": Case("oprf"),
    "oprf-bloom": Case("oprf --filter bloom --fpr 1e-12 --batch 3"),
    "oprf-counting": Case("oprf --filter counting"),
    "gc": Case("gc"),
    "gc-two-labels": Case("gc --labels two --adversary malicious"),
    "nr": Case("nr"),
    "nr-modp": Case("nr --group modp2048 --adversary malicious", 10),
    "rsa": Case("rsa", 10),
    "dh": Case("dh"),
    "dh-modp": Case("dh --group modp2048", 10),
    "he": Case("he --query-size 16", 50),
    "he-labels": Case("he --query-size 16 --label-size 8", 50),
}


def labeled(items):
    return [f"{item},L{item[-4:]}" for item in items]


class LabeledDatabase(Database):
    def run(self, verb, *args, items=None, **options):
        if verb in ("build", "add"):
            items = ["key,label", *labeled(items)]
            args = [*args, "--column", "key", "--label-column", "label"]
        return super().run(verb, *args, items=items, **options)

    def among(self, items):
        return lines(labeled(item for item in items if item in self.items))
