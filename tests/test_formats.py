"""What any version has written must open. `tests/fixtures/make.py` stores today's formats."""

import shutil
from pathlib import Path
from typing import get_args

import pytest

import synthflow
from synthflow.confidential.continual import state
from synthflow.confidential.continual.nights import Tonight, next_night
from synthflow.confidential.continual.refitting import refitted
from synthflow.confidential.gate import Reading
from synthflow.confidential.synthesizers.candidates import candidates
from synthflow.ledger import tables as ledger
from synthflow.public.models import model as models
from synthflow.public.models.samplers import Sampler
from synthflow.public.predictors import predictor
from synthflow.public.release import Manifest
from synthflow.report.index import write_index
from tests import growing, learning, tables

FIXTURES = Path(__file__).parent / "fixtures"


def each_of(pattern):
    paths = sorted(FIXTURES.glob(pattern))
    return pytest.mark.parametrize("stored", paths, ids=[path.name for path in paths])


def test_todays_formats_are_stored():
    stored = (FIXTURES / "models" / f"format-{models.FORMAT}").iterdir()
    assert {type(synthflow.load(each).sampler) for each in stored} == set(get_args(Sampler))
    assert (FIXTURES / "ledgers" / f"format-{ledger.FORMAT}.sqlite").exists()
    assert (FIXTURES / "predictors" / f"format-{predictor.FORMAT}").exists()
    assert (FIXTURES / "states" / f"format-{state.FORMAT}.safetensors").exists()
    assert (FIXTURES / "releases" / f"format-{Manifest.model_fields['format'].default}").exists()


def assert_takes_a_charge():
    before = synthflow.budget("clinic")
    schema = tables.schema(max_rows=None if before.unit == "row" else 2)
    synthflow.fit(tables.frame(), schema, 1, synthesizer="independent")
    after = synthflow.budget("clinic")
    assert after.charges[:-1] == before.charges != ()
    assert after.share_used > before.share_used > 0


@each_of("ledgers/*")
def test_a_ledger_is_upgraded_in_place(stored, home):
    home.mkdir()
    shutil.copy(stored, home / "ledger.sqlite")
    assert_takes_a_charge()


@each_of("ledgers/*")
def test_a_backup_is_restored_to_postgres_and_left_as_it_was(stored, on_postgres):
    content = stored.read_bytes()
    synthflow.restore_ledger(stored)
    assert_takes_a_charge()
    assert stored.read_bytes() == content


@each_of("models/*/*")
def test_a_model_gives_valid_rows(stored):
    tables.assert_valid(synthflow.sample(stored, 200), tables.COLUMNS)


@each_of("predictors/*/*")
def test_a_trained_model_still_predicts_well(stored, tmp_path):
    if predictor.load_predictor(stored).images:
        data, truth = learning.write_npz(tmp_path / "bars.npz"), ["0", "1"] * 50
    else:
        data = learning.holdout()
        truth = data.smoker.map({True: "true", False: "false"})
    assert (synthflow.predict(stored, data).prediction == truth).mean() > 0.73


@each_of("releases/*")
def test_a_release_verifies_opens_and_is_listed(stored, tmp_path):
    release = synthflow.Release.open(stored)
    assert synthflow.verify(stored).manifest == release.manifest
    assert len(release.table) == release.manifest.rows == len(release.model.sample())
    assert "counts" in [use.key for use in release.uses]
    write_index(tmp_path, [release])
    assert release.manifest.id in (tmp_path / "index.json").read_text()


@each_of("states/*")
def test_a_horizon_goes_on_and_knows_the_rows_that_it_has_counted(stored, tmp_path, seeded_noise):
    before, rows = state.load(stored), growing.frame()
    after = next_night(Tonight(Reading(rows), before.night.last), before)
    [mosaic] = candidates(growing.Clinic(tmp_path).job(), after.terms.schema)
    assert refitted(after, mosaic).model.rows == pytest.approx(len(rows), abs=100)
