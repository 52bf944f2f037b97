"""Training on tables, and predicting."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

import synthflow
from synthflow.errors import BudgetError, InputError, RunError
from synthflow.pipelines import train as pipeline
from synthflow.pipelines.train import assessing
from synthflow.public.release import hashes_of
from synthflow.public.train_job import TrainJob
from tests import learning, tables
from tests.learning import holdout, train
from tests.oracles import DEVICES

pytestmark = pytest.mark.usefixtures("inline_sites", "seeded_noise")


def assert_untouched(out):
    assert not out.exists()
    assert not any(account.charges for account in synthflow.budget())


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    "learner",
    [
        "dpsgd",
        {"dpsgd": {"network": "mlp"}},
        "pate",
        {"federated": {"split": "skewed"}},
        {"deepinsight": {"side": 6, "steps": 40, "batch_size": 200}},
    ],
    ids=str,
)
def test_each_learner_beats_the_commonest_class(learner, device, tmp_path):
    metrics = train(tmp_path, learner, holdout=holdout(), device=device).metrics
    commonest = metrics["models"]["always the commonest class"]["accuracy"]
    assert metrics["accuracy"] > commonest + 0.07
    assert metrics["auc"] > 0.72
    assert metrics["f1"] > 0.6


def test_a_regression_by_patient_with_gaps_in_its_target(tmp_path):
    trained = train(tmp_path, rows=6000, max_rows=2, target="bmi", holdout=holdout())
    predicted = synthflow.predict(trained, holdout().drop(columns="bmi"))
    assert trained.metrics["r2"] > 0.5
    errors = (predicted.prediction - holdout().bmi).dropna()
    assert np.sqrt((errors**2).mean()) == pytest.approx(trained.metrics["rmse"])


def test_labels_and_bounds_that_the_schema_leaves_out(tmp_path):
    columns = tables.COLUMNS | {"ward": {"type": "category"}, "age": {"type": "integer"}}
    data = tables.frame(3000)
    data.loc[0, "ward"] = "Kuru"
    schema = tables.schema(columns=columns)
    trained = train(tmp_path, data=data, schema=schema, target="ward", holdout=holdout())
    predicted = synthflow.predict(trained, holdout())

    assert set(trained.manifest.classes) - {"(other)"} == {"A", "B", "ICU"}
    assert (predicted.prediction == holdout().ward).mean() == trained.metrics["accuracy"] > 0.55
    assert not any(b"Kuru" in file.read_bytes() for file in trained.public.iterdir())


def test_the_commands(cli, clinic, tmp_path):
    holdout().to_csv(tmp_path / "test.csv", index=False)
    keys = "data: clinic.csv\nschema: schema.yaml\ntarget: smoker\nholdout: test.csv\nout: out\n"
    clinic.job.write_text(f"{keys}learner: dpsgd\nepsilon: 2\n")
    public, confidential = clinic.out / "public", clinic.out / "confidential"

    assert cli("train", clinic.job)[:2] == (0, f"{public / 'model-card.html'}\n")
    manifest = json.loads((public / "manifest.json").read_text())
    [charge] = synthflow.budget("clinic").charges
    assert (manifest["epsilon"], manifest["charge_id"]) == (2, charge.id)
    assert manifest["files"] == hashes_of(public)
    assert set(manifest["files"]) == {"model-card.html", "model.json", "weights.safetensors"}
    assert confidential.stat().st_mode & 0o077 == 0
    assert all("CONFIDENTIAL" in file.read_text() for file in confidential.iterdir())

    assert cli("predict", public, tmp_path / "test.csv", "--out", tmp_path / "p.csv").status == 0
    predicted = pd.read_csv(tmp_path / "p.csv")
    metrics = json.loads((confidential / "metrics.json").read_text())
    assert list(predicted) == ["patient", "prediction", "probability_false", "probability_true"]
    assert predicted.patient.tolist() == holdout().patient.tolist()
    assert (predicted.prediction == holdout().smoker).mean() == metrics["accuracy"]

    assert "was charged ε = 2 for it" in cli("verify", clinic.out).out
    (public / "model.json").write_text("{}")
    assert "model.json was changed" in cli("verify", public).err

    again = cli("train", clinic.job)
    assert (again.status, len(synthflow.budget("clinic").charges)) == (2, 1)
    assert "already exists" in again.err


ONE_WARD = tables.COLUMNS | {"ward": {"type": "category", "values": ["A"]}}
WIDE = tables.COLUMNS | {f"x{n}": tables.COLUMNS["age"] for n in range(200)}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"target": None}, "target: missing"),
        ({"target": "smokr"}, "Did you mean 'smoker'"),
        ({"data": tables.frame().drop(columns="smoker")}, "has no column 'smoker'"),
        ({"data": tables.frame().assign(smoker=True)}, "a single class"),
        ({"data": tables.frame().assign(bmi=np.nan), "target": "bmi"}, "no row has a 'bmi'"),
        ({"data": None}, "data: missing"),
        ({"schema": None}, "schema: missing"),
        ({"schema": tables.schema(columns=ONE_WARD), "target": "ward"}, "a single class"),
        ({"schema": tables.schema(only=["smoker"])}, "only the target"),
        ({"schema": tables.schema(columns=WIDE), "learner": "deepinsight"}, "takes 2,000"),
        ({"holdout": "absent.csv"}, "Cannot read absent.csv"),
        ({"holdout": "absent.csv", "on_invalid": "repair"}, "Cannot read absent.csv"),
        ({"holdout": tables.frame(10), "max_rows": 2}, "some of its patients are in the data"),
        ({"learner": "dpsdg"}, "Did you mean 'dpsgd'"),
        ({"learner": {"dpsgd": {"step": 3}}}, "Did you mean 'steps'"),
        ({"learner": {"dpsgd": {"network": "cnn"}}}, "is for images"),
        ({"learner": "pate", "target": "age"}, "votes on labels"),
        ({"learner": ["dpsgd", "pate"]}, "synthflow study"),
        ({"student_rows": "rows.csv"}, "has no student"),
        ({"learner": "pate", "data": "a.csv", "student_rows": "a.csv"}, "are the real rows"),
        ({"classes": ["a", "b"]}, "is for images"),
    ],
)
def test_bad_input_costs_nothing(keys, message, tmp_path):
    with pytest.raises(InputError, match=message):
        train(tmp_path / "out", **keys)
    assert_untouched(tmp_path / "out")


def test_a_budget_that_cannot_pay(tmp_path):
    with pytest.raises(BudgetError):
        train(tmp_path / "out", schema=tables.schema(lifetime_epsilon=1))
    assert_untouched(tmp_path / "out")


def test_with_repair_a_single_class_does_not_show_in_the_runs_fate(tmp_path):
    data = tables.frame().assign(smoker=True)
    trained = train(tmp_path, data=data, on_invalid="repair", holdout=holdout(), attacks=True)
    assert (synthflow.predict(trained, holdout()).prediction == "true").mean() > 0.9


@pytest.mark.parametrize("learner", learning.QUICK)
def test_a_run_that_others_watch_does_not_fail_on_an_empty_table(learner, tmp_path):
    tables.frame()[:0].to_csv(data := tmp_path / "a.csv", index=False)
    keys = {"data": data, "holdout": data, "target": "smoker", "epsilon": 1, "out": tmp_path}
    job = TrainJob.parse(keys | {"learner": {learner: learning.QUICK[learner]}})
    trained = pipeline.train(job, schema=tables.schema(2), unattended_key="watched")
    assert "mostly noise" in trained.manifest.warnings[0]


def test_a_paid_model_outlives_a_failure_of_its_tests(tmp_path, monkeypatch):
    monkeypatch.setattr(assessing, "assess", lambda *_: int("Kuru"))
    trained = train(tmp_path, holdout=holdout())
    assert "could not be tested" in trained.metrics["notes"][0]
    assert "Kuru" not in trained.report.read_text()
    assert len(synthflow.predict(trained, holdout())) == 1000


def test_diverging_is_told_and_leaves_no_model(tmp_path):
    wild = {"dpsgd": {"learning_rate": 100, "clip": 1000}}
    with pytest.raises(RunError, match="diverged"):
        train(tmp_path / "out", wild, rows=50, epsilon=0.05)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("name", ["", "synthetic.csv", "*.csv", "../../link.csv"])
def test_a_release_that_the_student_learns_on_adds_its_epsilon(name, tmp_path):
    release = synthflow.release(tables.frame(3000), tables.schema(), 2, out=tmp_path / "releases")
    (tmp_path / "link.csv").symlink_to(release.folder / "synthetic.csv")
    trained = train(tmp_path / "out", "pate", student_rows=release.folder / name, holdout=holdout())
    assert (trained.manifest.epsilon, trained.manifest.delta) == (5, 2e-6)
    assert [charge.epsilon for charge in synthflow.budget("clinic").charges] == [2, 3]
    assert synthflow.verify(trained.folder).charge.epsilon == 3
    assert release.manifest.charge_id in trained.card.read_text()
    assert trained.metrics["auc"] > 0.72


@pytest.mark.parametrize(("data", "student"), [("*.csv", "a.csv"), ("a.csv", "a*")])
def test_no_pattern_hands_the_student_real_rows(data, student, tmp_path):
    tables.frame().to_csv(tmp_path / "a.csv", index=False)
    with pytest.raises(InputError, match="are the real rows"):
        train(tmp_path / "out", "pate", data=tmp_path / data, student_rows=tmp_path / student)
    assert_untouched(tmp_path / "out")


def test_the_epsilon_of_another_unit_is_not_added(tmp_path):
    by_row = tables.schema(name="by-row")
    synthflow.fit(tables.frame(), by_row, 1, synthesizer="independent", out=tmp_path / "model")
    with pytest.raises(InputError, match="another unit"):
        train(tmp_path / "out", "pate", schema=tables.schema(3), student_rows=tmp_path / "model")


def test_public_rows_need_no_target_and_the_card_owns_up_to_them(tmp_path):
    tables.frame(500, seed=2).drop(columns="smoker").to_csv(tmp_path / "public.csv", index=False)
    trained = train(tmp_path, "pate", student_rows=tmp_path / "public.csv", holdout=holdout())
    assert trained.manifest.epsilon == 3
    assert "belong to none of them" in trained.card.read_text()
    assert trained.metrics["auc"] > 0.72


def test_a_study_sets_learners_beside_the_two_other_ways(tmp_path, inline):
    keys = {"schema": tables.schema(), "target": "smoker", "epsilon": [0.02, 5], "out": tmp_path}
    learners = [{"dpsgd": {"steps": [5, 30]}}, "federated"]
    study = synthflow.study(tables.frame(), learner=learners, synthesizers="independent", **keys)
    auc = study.summary.fillna({"epsilon": 0}).set_index(["synthesizer", "epsilon"]).auc

    assert not study.results.error.any()
    assert len(auc) == 7
    assert auc["dpsgd", 5] == pytest.approx(auc["non-private", 0], abs=0.04)
    assert auc["federated", 5] > 0.72 > auc["independent", 5]
    assert "not private" in study.report.read_text()
    assert synthflow.budget() == []


def test_a_study_of_images(tmp_path, inline):
    keys = {"images": learning.write_npz(tmp_path / "a.npz"), "unit": "row", "size": 12}
    study = synthflow.study(None, learner="dpsgd", epsilon=8, out=tmp_path / "out", **keys)
    assert study.summary.synthesizer.tolist() == ["dpsgd", "non-private"]
    assert (study.summary.auc > 0.95).all()


class TestPredict:
    @pytest.fixture
    def model(self, tmp_path):
        return train(tmp_path / "model", {"dpsgd": {"steps": 5}}, rows=600)

    def test_it_needs_neither_ids_nor_the_target_nor_their_order(self, model):
        bare = holdout(20).drop(columns=["patient", "smoker"]).iloc[:, ::-1]
        expected = synthflow.predict(model, holdout(20)).drop(columns="patient")
        pd.testing.assert_frame_equal(synthflow.predict(model, bare), expected)

    def test_an_invalid_cell_stops_it_or_keeps_its_row(self, model):
        rows = holdout(20).assign(ward="Kuru")
        with pytest.raises(InputError, match="column 'ward': 20 cells"):
            synthflow.predict(model, rows)
        assert synthflow.predict(model, rows, on_invalid="repair").notna().all(axis=None)

    def test_a_ragged_line_would_shift_the_rows_and_so_always_stops_it(self, model, tmp_path):
        (tmp_path / "a.csv").write_text(holdout(5).to_csv(index=False) + "P,1\n")
        with pytest.raises(InputError, match="fewer cells"):
            synthflow.predict(model, tmp_path / "a.csv", on_invalid="repair")

    def test_an_id_stays_text(self, model, tmp_path):
        synthflow.predict(model, holdout(1).assign(patient="=1+1"), out=tmp_path / "p.csv")
        assert "'=1+1" in (tmp_path / "p.csv").read_text()

    def test_it_replaces_no_input_and_writes_to_no_public_folder(self, model, tmp_path):
        holdout(5).to_csv(data := tmp_path / "a.csv", index=False)
        with pytest.raises(InputError, match="is the table"):
            synthflow.predict(model, data, out=data)
        with pytest.raises(InputError, match="may be published"):
            synthflow.predict(model, data, out=model.public / "p.csv")

    def test_other_folders_are_refused(self, model, tmp_path):
        with pytest.raises(InputError, match="Cannot read"):
            synthflow.predict(tmp_path, holdout(5))
        synthflow.fit(holdout(), tables.schema(), 1, synthesizer="independent", out=tmp_path / "m")
        with pytest.raises(InputError, match="of another kind"):
            synthflow.predict(tmp_path / "m", holdout(5))
        shutil.copy(tmp_path / "m" / "weights.safetensors", model.public)
        with pytest.raises(InputError, match="damaged"):
            synthflow.predict(model, holdout(5))
