"""A horizon of nights passes record and replay, with each tree audited as one mechanism."""

import collections
from dataclasses import dataclass, field
from datetime import UTC, datetime

import numpy as np
import pytest

from synthflow.confidential.continual import arrivals, nights
from synthflow.confidential.mechanisms.gaussian import Gaussian
from synthflow.confidential.mechanisms.tree import Tree
from synthflow.confidential.synthesizers.mosaic.plan import Plan
from synthflow.ledger import book
from tests import growing
from tests.audit.replay import LeakError, Tape, audit_table, require

NIGHTS = growing.KEYS["horizon"]
ROWS = 1600


@dataclass
class TreeTape(Tape):
    """A tree pays once, so all of its nodes together must stay within its sensitivity."""

    trees: set = field(default_factory=set)
    largest_tree_move: float = 0

    @property
    def rho(self):
        once = sum(each.rho for each, _, _ in self.calls if each not in self.trees)
        return once + sum(each.rho for each in self.trees)

    def record(self, patch):
        def grown(tree, step, grow=Tree.grown):
            self.trees.add(tree.gaussian)
            return grow(tree, step)

        super().record(patch)
        patch.setattr(Tree, "grown", grown)

    def replay(self, patch):
        unplayed, squares = super().replay(patch), collections.Counter()
        replayed = Gaussian.release

        def release(mechanism, exact):
            before = unplayed[-1][1] if unplayed else None
            output = replayed(mechanism, exact)
            if mechanism in self.trees:
                squares[mechanism] += np.sum((exact - before) ** 2.0)
                move = squares[mechanism] ** 0.5 / mechanism.sensitivity
                require(move <= 1 + 1e-9, f"a tree moved by {move} of its sensitivity")
                self.largest_tree_move = max(self.largest_tree_move, move)
            return output

        patch.setattr(Gaussian, "release", release)
        return unplayed


def patient(*visits):
    """CSV lines of one extreme patient, given the night and the id of each of their rows."""
    return "".join(
        f"{night},X,110,90,1e6,unused,true,{visit}\n" for night, visit in visits
    ).encode()


NEIGHBOURS = {
    "too many rows at once": patient(*((1, f"x{row}") for row in range(4))),
    "too many rows over the nights": patient(
        *((n, f"x{n}{k}") for n in (1, 2, 3, 4) for k in "ab")
    ),
    "the ids of others' later rows": patient((2, "V1200"), (2, "V1300"), (2, "V1400")),
}


def run(data, schema, out):
    """Each line begins with the night from which it is in the table."""
    header, *lines = data.read_bytes().splitlines(keepends=True)
    clinic = growing.Clinic(out.parent, schema)
    for night in range(1, NIGHTS + 1):
        so_far = [line for line in lines if int(line[:1]) <= night]
        clinic.job().data.write_bytes(b"".join([header, *so_far]))
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(book, "now", lambda day=night: datetime(2030, 1, day, tzinfo=UTC))
            clinic.night(night, key=f"night {night}", epsilon=3)


def audit(*neighbours):
    rows = growing.frame(ROWS, rows_each=2)
    rows.insert(0, "night", 1 + np.arange(ROWS) * NIGHTS // ROWS)
    chosen = {name: NEIGHBOURS[name] for name in neighbours}
    return audit_table(run, rows.to_csv(index=False), growing.schema(), chosen, TreeTape())


def test_a_horizon_depends_on_rows_only_through_its_noise(monkeypatch):
    monkeypatch.setattr(Plan, "leaves_pairs_out", lambda *_: True)  # so that trends are asked too
    assert audit(*NEIGHBOURS).largest_tree_move == pytest.approx(1)


def max_rows_for_each_night(patch):
    patch.setattr(arrivals.Roll, "_rows_of_patients", lambda _roll: collections.Counter())


def one_level_forgotten(patch):
    def planted(sensitivity, rho, steps):
        levels = steps.bit_length()
        return Tree(Gaussian(sensitivity * (levels - 1) ** 0.5, rho), levels)

    patch.setattr(Tree, "planted", planted)


def free_choices(patch):
    def whole(terms, share=nights.trees_rho):
        return share(terms) / (1 - nights.CHOOSING_SHARE)

    patch.setattr(nights, "trees_rho", whole)
    patch.setattr("synthflow.confidential.continual.refitting.trees_rho", whole)


@pytest.mark.parametrize(
    ("plant", "neighbour", "caught_by"),
    [
        (max_rows_for_each_night, "too many rows over the nights", "moved by"),
        (one_level_forgotten, "too many rows at once", "a tree moved by"),
        (free_choices, "too many rows at once", "^spent ε"),
    ],
)
def test_the_audit_catches(plant, neighbour, caught_by, monkeypatch):
    plant(monkeypatch)
    with pytest.raises(LeakError, match=caught_by):
        audit(neighbour)
