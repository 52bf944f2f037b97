import numpy as np
import pytest

import synthflow
from synthflow.public.studies.folder import MARK
from tests import tables

ERRORS = ["chi2", "avg_rmspe", "count_rmspe", "histogram_rmspe", "tv1", "tv2", "tv3", "corr"]


@pytest.fixture
def evaluate(tmp_path):
    def run(synthetic, **keys):
        schema = tables.schema(max_rows=1)
        return synthflow.evaluate(tables.frame(), synthetic, schema, out=tmp_path / "out", **keys)

    return run


def test_a_copy_of_the_real_table_has_no_error(cli, clinic, tmp_path):
    tables.frame(500, seed=1).to_csv(tmp_path / "holdout.csv", index=False)
    options = ["--holdout", tmp_path / "holdout.csv", "--target", "bmi", "--out", clinic.out]
    ran = cli("evaluate", clinic.data, clinic.data, "--schema", clinic.schema, *options)
    results = synthflow.Study(clinic.out).results

    assert (ran.status, ran.out) == (0, f"{clinic.out / 'report.html'}\n")
    assert (results[[*ERRORS, "tstr_excess", "tstr_trees_excess", "invalid"]] == 0).all(axis=None)
    assert MARK in (clinic.out / "report.html").read_text()
    assert synthflow.budget() == []


def test_several_tables_are_repeats(evaluate):
    real = tables.frame()
    done = evaluate([real.assign(cost=real.cost * factor) for factor in (1.01, 0.93)])
    averages = done.queries.query("query == 'AVG'").set_index("column").rmspe

    assert averages.to_dict() == pytest.approx({"age": 0, "bmi": 0, "cost": 5})
    assert done.results.avg_rmspe.tolist() == pytest.approx([1 / 3, 7 / 3])
    assert done.summary.avg_rmspe.item() == pytest.approx(5 / 3)


def test_a_table_that_breaks_the_schema_keeps_every_row_and_is_scored(evaluate, caplog):
    real = tables.frame().drop(columns="patient")
    done = evaluate(real.assign(ward="<b>Z", age=real.age + 0.5, cost=np.inf), target="ward")
    [run] = done.results.to_dict("records")
    by_query = done.queries.set_index(["column", "query"]).rmspe

    assert (run["rows"], run["invalid"]) == (2000, 6000)
    assert np.isfinite([run[name] for name in [*ERRORS, "tstr_excess"]]).all()
    assert [by_query["ward", "HISTOGRAM"], by_query["cost", "AVG"]] == pytest.approx([100, 100])
    assert by_query["age", "AVG"] == pytest.approx(50 / real.age.mean())
    assert "2,000 in 'ward'" in caplog.text
    assert "TSTR figures are flattered" in done.report.read_text()


@pytest.mark.parametrize(
    ("synthetic", "keys", "message"),
    [
        (tables.frame().drop(columns="bmi"), {}, "has no column 'bmi'"),
        (tables.frame()[:0], {}, "has no rows"),
        ([], {}, "at least one synthetic table"),
        (tables.frame(), {"target": "patient"}, "not a column to synthesize"),
        (tables.frame(), {"target": "age", "holdout": "absent.csv"}, "Cannot read absent.csv"),
    ],
)
def test_bad_input_writes_nothing(evaluate, tmp_path, synthetic, keys, message):
    with pytest.raises(synthflow.InputError, match=message):
        evaluate(synthetic, **keys)
    assert not (tmp_path / "out").exists()
