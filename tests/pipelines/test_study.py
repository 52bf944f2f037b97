import csv
import json
import stat
from contextlib import suppress

import pandas as pd
import pytest

import synthflow
from synthflow.confidential.mechanisms.budget import Budget
from synthflow.pipelines.study import WORKER_DIED
from synthflow.public.accounting import largest_rho
from synthflow.public.job import Job
from synthflow.public.originals import ORIGINALS
from synthflow.public.schema import Schema
from synthflow.public.studies.folder import MARK, holds_study
from tests import tables
from tests.audit import canaries
from tests.studies import ROOT, fits

HEADER = "synthesizer,epsilon,size,repeat,params,selected,chi2,avg_rmspe,tstr_excess,seconds,"


def study(clinic, *synthesizers, **keys):
    keys = {"synthesizers": synthesizers or None, "baselines": False} | keys
    return synthflow.study(clinic.job, **keys)


def test_the_command_runs_the_grid_on_local_processes_and_charges_nothing(cli, clinic):
    clinic.job.write_text(
        "{data: clinic.csv, schema: schema.yaml, out: out, epsilon: [1, 10], sizes: [500, all],"
        " repeats: 2, synthesizers: [independent, masking]}"
    )
    ran = cli("study", clinic.job, "--workers", 2)

    assert (ran.status, ran.out) == (0, f"{clinic.out / 'report.html'}\n")
    assert "CONFIDENTIAL" in ran.err
    text = (clinic.out / "results.csv").read_text()
    rows = list(csv.DictReader(text.splitlines()))
    assert text.startswith(HEADER + "peak_mb,error,")
    assert len({tuple(row.values())[:4] for row in rows}) == len(rows) == 3 * 2 * 2 * 2
    assert {(r["selected"], r["error"], list(r.values())[-1]) for r in rows} == {("true", "", MARK)}
    assert {(row["synthesizer"], row["privacy"]) for row in rows} == {
        ("independent", "proved"),
        ("masking", "claimed"),
        ("direct-queries", "proved"),
    }
    assert all(float(row["peak_mb"]) > 10 and row["seconds"] for row in rows)
    assert synthflow.budget() == []


def test_every_file_is_private_and_marked_and_none_is_a_model_or_holds_a_cell(clinic, inline):
    canaries.plant(clinic.data)
    study(clinic, on_invalid="repair", target="age")
    files = [path for path in clinic.out.rglob("*") if path.is_file()]

    assert {stat.S_IMODE(path.stat().st_mode) for path in files} == {0o600}
    assert stat.S_IMODE((clinic.out / "cells").stat().st_mode) == 0o700
    assert all(MARK in path.read_text() for path in files)
    assert not canaries.found_in(canaries.all_bytes(clinic.out))
    with pytest.raises(synthflow.InputError, match="Cannot read"):
        synthflow.sample(clinic.out)


def test_the_better_setting_is_selected_and_a_failure_is_a_row(clinic, odd, inline, caplog):
    done = study(clinic, {"odd": {"does": ["poorly", "raise", "well"]}}, epsilon=10)
    results = done.results

    assert [json.loads(each)["does"] for each in results.params[results.selected]] == ["well"]
    assert results.error.str.startswith("Internal error: ValueError").tolist() == [0, 1, 0]
    assert "1 run of 3 failed" in caplog.text
    assert "Internal error: ValueError" in done.report.read_text()
    assert not canaries.found_in(canaries.all_bytes(clinic.out))


def test_a_study_in_which_everything_fails_is_an_error_with_results(clinic, odd, inline):
    with pytest.raises(synthflow.RunError, match="Every run failed"):
        study(clinic, {"odd": {"does": "raise"}})
    assert "ValueError" in (clinic.out / "results.csv").read_text()


def test_a_cell_that_kills_its_process_fails_alone(clinic, odd):
    results = study(clinic, {"odd": {"does": ["die", "well"]}}, workers=1).results
    assert results.error.tolist() == [WORKER_DIED, ""]


@pytest.mark.parametrize("mishap", ["interrupt", "raise"])
def test_a_study_resumes_with_only_the_cells_that_it_lacks(clinic, odd, inline, tmp_path, mishap):
    log = tmp_path / "fits"
    choice = {"odd": {"does": mishap, "on_fit": 3, "log": str(log)}}
    with suppress(KeyboardInterrupt):
        study(clinic, choice, repeats=4)
    listed = study(clinic, choice, repeats=4, dry_run=True)
    results = study(clinic, choice, repeats=4).results

    assert [each.finished for each in listed] == [True, True, False, mishap == "raise"]
    assert results.error.tolist() == [""] * 4
    assert len(fits(log)) == 5
    assert study(clinic, choice, repeats=4).results.equals(results)


def test_no_cell_is_reused_once_its_rows_or_settings_change(clinic, inline):
    def finished(*synthesizers, **keys):
        return [each.finished for each in study(clinic, *synthesizers, dry_run=True, **keys)]

    study(clinic, "masking")
    assert finished("masking", epsilon=[1, 2], repeats=2) == [True, False, False, False]
    assert finished({"masking": {"form": "mask_first"}}) == [False]
    assert finished("masking", delta=1e-5) == finished("masking", target="age") == [False]
    [cell] = (clinic.out / "cells").iterdir()
    whole = cell.read_text()
    cell.write_text(whole[:50])
    assert finished("masking") == [False]
    cell.write_text(whole)
    clinic.data.write_text(clinic.data.read_text().replace("True", "False", 1))
    assert finished("masking") == [False]


@pytest.mark.parametrize("target", ["bmi", "smoker"])
def test_the_direct_baselines_come_near_the_truth_at_a_large_epsilon(inline, tmp_path, target):
    done = synthflow.study(
        tables.frame(3000, rows_each=2),
        schema=tables.schema(max_rows=2),
        epsilon=100,
        target=target,
        synthesizers="independent",
        out=tmp_path / "out",
    )
    results = done.results.set_index("synthesizer")
    direct = done.queries.query("synthesizer == 'direct-queries' and column != 'cost'")

    assert results.error.tolist() == [""] * 3
    assert results.tstr_excess["direct-regression"] < 15 < results.tstr_excess["independent"]
    assert set(direct["query"]) == {"COUNT", "SUM", "AVG", "HISTOGRAM"}
    assert direct.rmspe.max() < 3


def test_each_baseline_spends_its_epsilon_once(clinic, inline, monkeypatch):
    spent = []
    monkeypatch.setattr(
        "synthflow.confidential.uncharged.Budget",
        lambda rho, order, _, delta: Budget(rho, order, spent.append, delta),
    )
    for baseline in ("direct-queries", {"direct-regression": {"steps": 1}}):
        spent.clear()
        study(clinic, baseline, target="age")
        assert sum(spent) == pytest.approx(largest_rho(1, 1e-6))


def test_a_dry_run_lists_the_cells_and_writes_nothing(cli, clinic):
    clinic.job.write_text(clinic.job.read_text() + "sizes: [100, 2000, all]\ntarget: age\n")
    ran = cli("study", clinic.job, "--dry-run")

    assert ran.status == 0
    assert [ran.out.count(name) for name in ("independent", "direct-q", "direct-r")] == [2, 2, 2]
    assert "6 cells, 6 to run" in ran.err
    assert not clinic.out.exists()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"repeets": 3}, "Did you mean 'repeats'"),
        ({"repeat": 3}, "each cell is `repeats`"),
        ({"repeats": 0}, "repeats: should be greater"),
        ({"sizes": [100, "half"]}, "sizes.item 2: should be `all`"),
        ({"sizes": 2001}, "fewer than 2,001 usable rows"),
        ({"target": "agee"}, "Did you mean 'age'"),
        ({"target": "age", "holdout": "absent.csv"}, "Cannot read .*absent.csv"),
        ({"goals": {"tstr_excess": 5}}, "a TSTR goal needs a column to predict"),
        ({"goals": {"avg_rmse": 5}}, "goals.avg_rmse: unknown key"),
        ({"synthesizers": ["maskin"]}, "Did you mean 'masking'"),
        ({"synthesizers": [{"masking": {"form": ["noise_first", "x"]}}]}, "masking: form"),
        ({"synthesizers": ["direct-regression"]}, "needs a column to predict"),
        ({"synthesizers": ["sdv-ctgan"]}, "synthflow tools install sdv"),
        ({"synthesizers": ["odd-gpu"], "device": "cuda"}, "no worker has a CUDA GPU"),
    ],
)
def test_a_mistake_is_reported_before_anything_runs(clinic, odd, inline, keys, message):
    job = {"data": "clinic.csv", "schema": "schema.yaml", "out": "out", "epsilon": 1}
    clinic.job.write_text(json.dumps(job | {"synthesizers": ["independent"]} | keys))
    with pytest.raises(synthflow.InputError, match=message):
        synthflow.study(clinic.job)
    assert not clinic.out.exists()


def test_a_study_stays_out_of_folders_that_may_be_published(clinic, inline):
    release = synthflow.release(clinic.job)
    for out in (clinic.out, clinic.out / "below", release.folder, clinic.out / "latest"):
        with pytest.raises(synthflow.InputError, match="holds releases"):
            study(clinic, out=out)
    assert not holds_study(clinic.out)


def test_a_folder_with_a_study_is_known_for_one(clinic, inline, tmp_path):
    assert not holds_study(clinic.out)
    study(clinic)
    assert holds_study(clinic.out)
    assert holds_study(clinic.out.parent)
    assert not holds_study(tmp_path / "beside")


def test_files_of_other_work_are_not_replaced(clinic, inline):
    clinic.out.mkdir()
    (clinic.out / "results.csv").write_text("mine")
    with pytest.raises(synthflow.InputError, match="not a study's"):
        study(clinic)


@pytest.mark.parametrize("name", [*ORIGINALS, "masking", "direct-queries"])
def test_what_only_studies_run_makes_no_release(clinic, name):
    with pytest.raises(synthflow.InputError):
        synthflow.release(clinic.job, synthesizer=name)
    assert synthflow.budget() == []


def test_names_stay_text_in_pages_and_files(inline, tmp_path):
    name = "=<script>1</script>"
    done = synthflow.study(
        tables.frame().rename(columns={"age": name}),
        schema={"name": name, "unit": "row", "columns": {name: tables.COLUMNS["age"]}},
        epsilon=[1, 2],
        target=name,
        synthesizers=["independent", "direct-queries"],
        baselines=False,
        out=tmp_path / "out",
    )
    page = done.report.read_text()

    assert "<script>" not in page
    assert "=&lt;script&gt;" in page
    assert "<polyline" in page
    assert set(done.queries["column"]) == {f"'{name}"}


def test_the_papers_job_has_its_grid(tmp_path):
    job = Job.load(ROOT / "flows/ehealth-survey.yaml")
    made_up = dict.fromkeys(Schema.load(job.schema_file).columns, [1] * 9358)
    pd.DataFrame(made_up).to_csv(tmp_path / "survey.csv", index=False)
    listed = synthflow.study(
        ROOT / "flows/ehealth-survey.yaml",
        data=tmp_path / "survey.csv",
        out=tmp_path / "out",
        dry_run=True,
    )
    cells = [each.cell for each in listed]

    assert len({cell.epsilon for cell in cells}) == 13
    assert {cell.size for cell in cells} == {*range(1000, 10_000, 1000), 9358}
    assert {cell.synthesizer for cell in cells} > {"mosaic", "mwem", "dpctgan", "patectgan", "lstm"}
