"""Record and replay where labels and bounds are found with noise, under rules and with dates."""

from dataclasses import replace

import numpy as np
import pytest

from synthflow.confidential.data.cells import TypedCells
from synthflow.confidential.mechanisms.budget import Budget
from synthflow.confidential.oracle import Oracle
from synthflow.confidential.statistics import votes
from synthflow.ledger.book import Bill
from tests import stays, tables
from tests.audit.replay import LeakError, audit_table
from tests.audit.test_release import after

NEIGHBOURS = {
    "new labels": [f"X,01.02.2020,2020-02-03,{label},9,true,9" for label in "AABC"],
    "a new spelling": ["X,01.02.2020,2020-02-03,i10,9,true,9"] * 4,
    "extreme values": ["X,01.01.0001,9999-12-31,I10,1e300,true,-1e14"] * 4,
    "broken rules": ["X,01.02.2020,2016-01-01,J18,9,false,50"] * 4,
    "a row that is left out": ["X,02/01/2020,,A,9,true,9"] * 4,
}


def audit(max_rows, neighbours=NEIGHBOURS, synthesizer="independent"):
    def run(data, schema, out):
        tables.release_unattended(data, schema, out, 5, synthesizer=synthesizer)

    table = stays.frame(1600, rows_each=4 if max_rows else 1).to_csv(index=False)
    lines = {name: NEIGHBOURS[name][: 4 if max_rows else 1] for name in neighbours}
    extra = {name: "".join(f"{line}\n" for line in each).encode() for name, each in lines.items()}
    return audit_table(run, table, stays.schema(max_rows), extra)


@pytest.mark.parametrize("max_rows", [None, 3])
def test_a_release_depends_on_rows_only_through_its_noise(max_rows):
    assert audit(max_rows).largest_move == pytest.approx(1)


def test_so_does_a_release_with_the_default_synthesizer():
    assert audit(3, ["extreme values"], "mosaic").largest_move == pytest.approx(1)


def a_vote_for_each_row(patch):
    patch.setattr(votes, "rows_to_keep", lambda patients, _: np.ones(len(patients), bool))


def spellings_of(cast):
    return cast._rows.total(lambda partition: partition.cells(cast._name).spellings)


def labels_of_rows_that_were_left_out(patch):
    after(
        patch, votes.Votes, "by_label", lambda by, self: dict.fromkeys(spellings_of(self), 0) | by
    )


def the_spelling_of_a_rare_variant(patch):
    def respelled(column, _oracle, _column, cast, *_):
        spellings = {spelling.upper(): spelling for spelling in spellings_of(cast)}
        values = tuple(spellings.get(label, label) for label in column.values)
        return column.model_copy(update={"values": values})

    after(patch, Oracle, "_find_labels", respelled)


def codes_by_place_among_all_labels(patch):
    def by_place(cells, before, column):
        if not before.spellings:
            return cells
        return replace(cells, values=before.values % len(column.labels))

    after(patch, TypedCells, "within", by_place)


def an_exact_bound(patch):
    def exact(schema, oracle):
        highest = float(oracle._counter.usable.columns["cost"].max())
        cost = schema.columns["cost"].model_copy(update={"max": highest})
        return schema.model_copy(update={"columns": schema.columns | {"cost": cost}})

    after(patch, Oracle, "_find_domains", exact)


def an_uncharged_delta(patch):
    patch.setattr(Bill, "threshold_delta", 0.0)
    patch.setattr(Budget, "take_delta", lambda _: 1e-10)


@pytest.mark.parametrize(
    ("plant", "neighbour", "caught_by"),
    [
        (a_vote_for_each_row, "new labels", r"Threshold.* moved by 3"),
        (labels_of_rows_that_were_left_out, "a row that is left out", "without a vote"),
        (the_spelling_of_a_rare_variant, "a new spelling", r"synthetic\.csv"),
        (codes_by_place_among_all_labels, "new labels", "moved by"),
        (an_exact_bound, "extreme values", "changed its shape|moved by"),
        (an_uncharged_delta, "new labels", "^spent δ"),
    ],
)
def test_the_audit_catches(plant, neighbour, caught_by, monkeypatch):
    plant(monkeypatch)
    with pytest.raises(LeakError, match=caught_by):
        audit(3, [neighbour])
