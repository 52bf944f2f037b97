"""Sites with files of their own: in this process, in processes of their own, and on Dask."""

import os
import threading
import time
from functools import partial

import pytest

import synthflow
from synthflow.errors import InputError, RunError
from synthflow.pipelines.train import sites as site_processes
from synthflow.pipelines.train.sites import site_lines
from tests import learning, studies, tables
from tests.audit import canaries
from tests.pipelines.test_train import assert_untouched


@pytest.fixture
def sites(tmp_path):
    files = {name: tmp_path / f"{name}.csv" for name in ("north", "south")}
    for seed, (file, rows) in enumerate(zip(files.values(), (2400, 800), strict=True)):
        tables.frame(rows, seed=seed + 2).to_csv(file, index=False)
    canaries.plant(files["south"])
    return files


def train(sites, out, **keys):
    usual = {"data": None, "sites": sites, "sites_per_patient": 1, "holdout": learning.holdout()}
    return learning.train(out, **{"learner": "federated"} | usual | keys)


def test_the_coordinator_reads_no_sites_file(sites, tmp_path, monkeypatch):
    monkeypatch.setattr("synthflow.confidential.data.sources.DelimitedFile", None)
    trained = train(sites, tmp_path / "out", attacks=True)

    assert trained.metrics["auc"] > 0.72
    assert [site.epsilon for site in trained.manifest.sites] == [3, 3]
    assert [site.weight for site in trained.manifest.sites] == pytest.approx([0.75, 0.25], abs=0.04)
    assert not canaries.found_in(canaries.all_bytes(trained.folder))


def test_on_dask_each_site_is_the_worker_of_its_name(sites, tmp_path, monkeypatch):
    monkeypatch.setattr(site_processes, "SECONDS_BETWEEN_CHECKS", 0.1)
    with studies.dask_cluster(tmp_path, names=list(sites)) as running:
        with pytest.raises(InputError, match="no worker is named 'east'"):
            train(sites | {"east": "a.csv"}, tmp_path / "out", scheduler=running.address)
        assert train(sites, tmp_path / "out", scheduler=running.address).metrics["auc"] > 0.72

        with site_lines(list(sites), running.address) as lines:
            assert [line.start(os.getpid)() for line in lines] == [w.pid for w in running.workers]
            threading.Timer(0.2, running.workers[1].kill).start()
            with pytest.raises(RunError, match="Site 'south': Its process ended"):
                lines[1].start(partial(time.sleep, 60))()
    assert not canaries.found_in((tmp_path / "dask.log").read_bytes())


@pytest.mark.usefixtures("inline_sites", "seeded_noise")
class TestInThisProcess:
    def test_a_patient_at_two_sites_leaves_each_less(self, sites, tmp_path):
        trained = train(sites, tmp_path / "out", sites_per_patient=2, epsilon=1)
        assert [charge.epsilon for charge in synthflow.budget("clinic").charges] == [1]
        assert [site.epsilon for site in trained.manifest.sites] == pytest.approx(
            [0.72] * 2, abs=0.02
        )

    def test_an_empty_site_is_left_out_by_its_noisy_count(self, sites, tmp_path):
        tables.frame()[:0].to_csv(sites["south"], index=False)
        trained = train(sites, tmp_path / "out")
        assert [site.weight for site in trained.manifest.sites] == [1, 0]
        assert "Site 'south' was left out" in trained.manifest.warnings[0]
        assert trained.metrics["auc"] > 0.72

    def test_a_skewed_split_gives_unequal_sites(self, tmp_path):
        trained = learning.train(tmp_path, {"federated": {"split": "skewed", "steps": 1}})
        weights = [site.weight for site in trained.manifest.sites]
        assert weights[0] > 0.5 > 0.1 > weights[-1]

    @pytest.mark.parametrize(
        ("keys", "message"),
        [
            ({"sites_per_patient": None}, "sites_per_patient: missing"),
            ({"sites": {"north": "absent.csv"}}, "Site 'north': Cannot read"),
            ({"sites": {"north": "a.csv", "south": "a.csv"}}, "two have the same file"),
            ({"learner": "dpsgd"}, "needs the rows in one place"),
            (
                {"schema": tables.schema(columns=tables.COLUMNS | {"ward": {"type": "category"}})},
                "State those of ward",
            ),
        ],
    )
    def test_bad_input_costs_nothing(self, keys, message, sites, tmp_path):
        with pytest.raises(InputError, match=message):
            train(out=tmp_path / "out", **{"sites": sites} | keys)
        assert_untouched(tmp_path / "out")
