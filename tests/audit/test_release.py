"""The whole release passes record and replay, and each planted leak fails it."""

import itertools
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

import synthflow
from synthflow.confidential import gate
from synthflow.confidential.data import limits
from synthflow.confidential.data.ids import patient_numbers
from synthflow.confidential.data.table import Table
from synthflow.confidential.mechanisms.budget import Budget
from synthflow.confidential.oracle import Oracle
from synthflow.confidential.partitions import loading
from synthflow.confidential.statistics.counts import Counter
from synthflow.confidential.synthesizers.columns import bins
from synthflow.pipelines.release import tier
from tests import tables
from tests.audit.replay import LeakError, audit


def attended(data, schema, out):
    synthflow.release(data, schema, 3, out=out, synthesizer="independent", on_invalid="repair")


def unattended(data, schema, out):
    tables.release_unattended(data, schema, out, 3)


@pytest.mark.parametrize("max_rows", [None, 3])
@pytest.mark.parametrize("run", [attended, unattended])
def test_a_release_depends_on_rows_only_through_its_noise(run, max_rows):
    assert audit(run, max_rows=max_rows).largest_move == pytest.approx(1)


def test_so_does_a_release_with_the_default_synthesizer():
    def run(data, schema, out):
        tables.release_unattended(data, schema, out, 3, synthesizer="mosaic")

    assert audit(run, max_rows=3, neighbours=["extreme values"]).largest_move == pytest.approx(1)


@pytest.mark.parametrize("target", ["bmi", "ward"])
def test_so_does_a_report_that_tests_predictions(target):
    def run(data, schema, out):
        options = {"synthesizer": "independent", "on_invalid": "repair", "target": target}
        synthflow.release(data, schema, 30, out=out, **options)

    neighbours = ["extreme values", "beyond the bounds"]
    assert audit(run, max_rows=3, neighbours=neighbours).largest_move == pytest.approx(1)


def from_many_files(data, schema, out):
    """Each row of the extra patient, X, is in a file of its own."""
    header, *lines = data.read_bytes().splitlines(keepends=True)
    extra = sum(line.startswith(b"X") for line in lines)
    cuts = [*range(extra), *range(extra, len(lines), 499), len(lines)]
    for place, (start, stop) in enumerate(itertools.pairwise(cuts)):
        data.with_name(f"part-{place}.csv").write_bytes(header + b"".join(lines[start:stop]))
    options = {"synthesizer": ["mosaic", "independent"], "on_invalid": "repair"}
    synthflow.release(data.with_name("part-*.csv"), schema, 3, out=out, **options)


def test_so_does_a_release_of_a_table_in_many_partitions(monkeypatch):
    monkeypatch.setattr(limits, "CELLS_AT_ONCE", 16 * 400)
    monkeypatch.setattr(tier, "TRIAL_CELLS", 2000)
    tape = audit(from_many_files, max_rows=3, neighbours=["extreme values", "a bad cell"])
    assert tape.largest_move == pytest.approx(1)


def test_the_audit_catches_patients_who_are_known_within_one_file_only(monkeypatch):
    def by_file(ids):
        numbers = [patient_numbers(pa.chunked_array([chunk])) for chunk in ids.chunks]
        return np.concatenate([each + 1000 * place for place, each in enumerate(numbers)])

    monkeypatch.setattr(loading, "patient_numbers", by_file)
    with pytest.raises(LeakError, match="moved by"):
        audit(from_many_files, max_rows=3, neighbours=["extreme values"])


def after(patch, owner, name, change):
    """Pass a function's result, and then its arguments, through `change`."""
    original = getattr(owner, name)
    patch.setattr(owner, name, lambda *given, **named: change(original(*given, **named), *given))


def exact_row_count(patch):
    def exact(census, oracle, _rho):
        return replace(census, rows=len(oracle._counter.usable))

    after(patch, Oracle, "_take_census", exact)


def labels_from_the_data(patch):
    seen = set()
    after(patch, Table, "typed", lambda t, raw, _: seen.update(raw.column("ward").to_pylist()) or t)

    def with_seen_labels(table, _before):
        schema = table.schema
        labels = tuple(sorted({*schema.columns["ward"].values, *seen}))
        ward = schema.columns["ward"].model_copy(update={"values": labels})
        columns = schema.columns | {"ward": ward}
        return replace(table, schema=schema.model_copy(update={"columns": columns}))

    after(patch, gate, "bounded", with_seen_labels)


def bounds_from_the_data(patch):
    seen = []
    after(patch, Table, "typed", lambda table, *_: seen.append(table) or table)

    def up_to_the_oldest(edges, column):
        oldest = np.nanmax(seen[-1].columns["age"])
        return edges[edges < oldest + 1] if column.type == "integer" else edges

    after(patch, bins, "first_edges", up_to_the_oldest)


def forgotten_max_rows(patch):
    patch.setattr(gate, "bounded", lambda table: table)


def understated_sensitivity(patch):
    after(
        patch,
        Counter,
        "tables",
        lambda exact, *_: replace(exact, sensitivity=exact.sensitivity * 0.99),
    )


def overspending(patch):
    after(
        patch, Budget, "__post_init__", lambda _, budget: setattr(budget, "rho", budget.rho * 1.01)
    )


def exact_counts_in_the_report(patch):
    def exact(noisy, oracle, _rho):
        return replace(noisy, values=oracle._counter.repairs().values, sigma=0.1)

    after(patch, Oracle, "count_repairs", exact)


def exact_sums_in_the_report(patch):
    def exact(noisy, oracle, probe, _rho):
        return replace(
            noisy, values=probe.terms(oracle._counter.usable.columns).sum(axis=0), sigma=0.1
        )

    after(patch, Oracle, "sum_terms", exact)


@pytest.mark.parametrize(
    ("plant", "neighbour", "caught_by"),
    [
        (exact_row_count, "extreme values", r"manifest\.json|changed its shape|moved by"),
        (labels_from_the_data, "a new label", "changed its shape"),
        (bounds_from_the_data, "extreme values", "changed its shape|moved by"),
        (forgotten_max_rows, "extreme values", "moved by"),
        (understated_sensitivity, "extreme values", "moved by"),
        (overspending, "extreme values", "^spent ε"),
        (exact_counts_in_the_report, "beyond the bounds", r"report\.html"),
        (exact_sums_in_the_report, "extreme values", r"report\.json"),
    ],
)
def test_the_audit_catches(plant, neighbour, caught_by, monkeypatch):
    plant(monkeypatch)
    with pytest.raises(LeakError, match=caught_by):
        audit(attended, max_rows=3, neighbours=[neighbour])
