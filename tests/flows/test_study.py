import json

import pytest

import synthflow
from tests import studies, tables
from tests.audit import canaries


@pytest.fixture
def flow(prefect):
    from synthflow.flows.study import study_flow

    return study_flow


def with_keys(clinic, **keys):
    job = {"data": "clinic.csv", "schema": "schema.yaml", "out": "out", "epsilon": 1}
    clinic.job.write_text(json.dumps(job | {"synthesizers": ["independent"]} | keys))
    return str(clinic.job)


def test_the_flow_repairs_and_keeps_apart_from_the_jobs_releases(flow, prefect, clinic, inline):
    canaries.plant(clinic.data)
    state = flow(with_keys(clinic, sizes=[500, 10**6]), return_state=True)
    study = synthflow.Study(clinic.out.with_name("out-study"))

    assert state.result() == str(study.folder)
    assert set(study.results["size"]) == {500, 2003}
    assert not clinic.out.exists()
    assert str(study.report) in prefect.logs(state.state_details.flow_run_id)


def test_cells_are_prefect_tasks_on_dask_and_prefect_stores_no_figure(
    flow, prefect, clinic, odd, tmp_path_factory
):
    canaries.plant(clinic.data)
    with studies.dask_cluster(tmp_path_factory.mktemp("dask"), workers=1) as running:
        choice = {"odd": {"does": ["well", "raise"]}}
        job = with_keys(clinic, scheduler=running.address, synthesizers=[choice], repeats=2)
        state = flow(job, return_state=True)
    study = synthflow.Study(clinic.out.with_name("out-study"))
    prefect.logs(state.state_details.flow_run_id)
    stored = prefect.stored_bytes()

    assert study.results.error.astype(bool).tolist() == [0, 0, 1, 1, 0, 0]
    assert "Task run 'cells-" in (running.folder / "dask.log").read_text()
    figures = [f"{chi2:.10g}"[:-1] for chi2 in study.results.chi2.dropna()]
    fingerprints = [path.stem for path in study.folder.glob("cells/*")]
    assert not [each for each in figures + fingerprints if each.encode() in stored]
    assert not canaries.found_in(stored, canaries.all_bytes(running.folder))


def test_a_broken_file_fails_the_flow_without_a_count(flow, prefect, clinic):
    clinic.data.write_text("patient,age,bmi,cost,ward,smoker\n" + "P1,old,20,1,A,true\n" * 7)
    state = flow(str(clinic.job), return_state=True)

    assert state.is_failed()
    assert state.message == f"{clinic.data} has no valid row. `synthflow check` shows why."


def test_the_work_of_a_flow_shows_nothing_of_the_table(flow, clinic, inline):
    """Not its length, not that it is unchanged, and not that a patient is in the holdout too."""
    clinic.schema.write_text(json.dumps(tables.schema(max_rows=1)))
    tables.frame(2100)[1999:].to_csv(clinic.data.with_name("test.csv"), index=False)
    job = with_keys(clinic, sizes=[2000, "all"], holdout="test.csv", target="age", baselines=False)
    cells = clinic.out.with_name("out-study") / "cells"

    for runs in 1, 2:
        flow(job)
        assert len(list(cells.iterdir())) == 2 * runs
