import json

import synthflow
from tests import learning
from tests.audit import canaries
from tests.flows.test_serve import deployments, eventually, run_and_watch, serving


def training_job(clinic):
    canaries.plant(clinic.data)
    learning.holdout().to_csv(clinic.job.with_name("test.csv"), index=False)
    files = {"data": "clinic.csv", "schema": "schema.yaml", "holdout": "test.csv", "out": "out"}
    keys = {"name": "smoking", "learner": "dpsgd", "target": "smoker", "epsilon": 2}
    clinic.job.write_text(json.dumps(files | keys))
    return clinic.job


def test_a_served_job_repairs_and_prefect_stores_no_figure(prefect, clinic, tmp_path):
    with serving(prefect, tmp_path / "serve.log", training_job(clinic)):
        eventually(lambda: deployments(prefect, "smoking"))
        assert run_and_watch(prefect, "train/smoking").returncode == 0
    trained, stored = synthflow.Trained(clinic.out), prefect.stored_bytes()

    assert trained.metrics["auc"] > 0.7
    assert str(trained.card).encode() in stored
    assert f"{trained.metrics['auc']:.8f}"[:-1].encode() not in stored
    assert not canaries.found_in(stored, canaries.all_bytes(clinic.out))


def test_a_retry_returns_the_model_and_a_new_run_needs_a_new_folder(prefect, clinic, monkeypatch):
    from synthflow.flows import train

    job = str(training_job(clinic))
    with monkeypatch.context() as patch:
        patch.setattr(train, "flow_run", type("Run", (), {"id": "the same"}))
        assert train.train_flow(job) == train.train_flow(job) == str(clinic.out)
    assert "already exists" in train.train_flow(job, return_state=True).message
    assert len(synthflow.budget("clinic").charges) == 1
