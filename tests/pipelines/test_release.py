"""Several candidates, and several ε, inside one release."""

import json

import pytest

import synthflow
from synthflow.confidential.synthesizers import mosaic
from tests import tables
from tests.audit.replay import audit


def release(out, epsilon, synthesizers):
    frame = tables.frame(4000)
    return synthflow.release(frame, tables.schema(), epsilon, out=out, synthesizer=synthesizers)


def test_the_candidate_that_keeps_the_dependence_wins(tmp_path):
    made = release(tmp_path, 3, ["independent", {"mosaic": {"components": [1, 32]}}])

    chosen = [(each.settings, each.selected) for each in made.manifest.candidates]
    assert chosen == [({}, False), ({"components": 1}, False), ({"components": 32}, True)]
    assert (made.model.synthesizer, made.model.settings) == ("mosaic", {"components": 32})
    assert [charge.epsilon for charge in synthflow.budget("clinic").charges] == [3]


def test_a_paid_release_outlives_a_failed_candidate(tmp_path, monkeypatch):
    def diverge(*_):
        raise synthflow.RunError("it diverged")

    monkeypatch.setattr(mosaic.fitting, "learn_worst_pairs", diverge)
    made = release(tmp_path, 3, ["mosaic", "independent"])

    assert made.manifest.synthesizer == "independent"
    assert made.manifest.warnings == ("mosaic failed: it diverged",)
    with pytest.raises(synthflow.RunError, match="it diverged"):
        release(tmp_path, 3, "mosaic")


def test_tiers_share_one_charge_for_their_total(tmp_path):
    made = release(tmp_path, [2, 1], "independent")

    [charge] = synthflow.budget("clinic").charges
    assert 2.2 < made.manifest.epsilon == charge.epsilon < 2.4
    assert [tier.manifest.epsilon for tier in made.tiers] == [1, 2]
    assert "epsilon-2/model/model.json" in made.manifest.files
    for tier in made.tiers:
        assert tier.manifest.charge_id == charge.id
        tables.assert_valid(tier.table, tables.COLUMNS)
    with pytest.raises(synthflow.InputError, match="Choose one from `tiers`"):
        _ = made.table


@pytest.mark.parametrize("max_rows", [None, 3])
def test_selection_and_tiers_pass_record_and_replay(max_rows):
    def run(data, schema, out):
        candidates = ["independent", {"mosaic": {"components": 8}}]
        synthflow.release(
            data, schema, [2, 5], out=out, synthesizer=candidates, on_invalid="repair"
        )

    tape = audit(run, max_rows=max_rows, neighbours=["extreme values", "beyond the bounds"])
    assert tape.largest_move == pytest.approx(1)


def test_a_release_never_shares_a_folder_with_a_study(tmp_path):
    synthflow.evaluate(tables.frame(), tables.frame(seed=1), tables.schema(), out=tmp_path)

    with pytest.raises(synthflow.InputError, match="holds a study"):
        release(tmp_path, 1, "independent")
    assert synthflow.budget() == []


def test_a_folder_that_cannot_be_looked_up_is_refused(tmp_path):
    with pytest.raises(synthflow.InputError, match="Cannot write"):
        release(tmp_path / ("x" * 300), 1, "independent")


def test_a_tier_outlives_the_failure_of_a_later_one(tmp_path):
    frame = tables.frame(403).assign(ward=["A"] * 200 + ["unlisted"] * 203)
    made = synthflow.release(
        frame,
        tables.schema(),
        [0.1, 900],
        out=tmp_path,
        synthesizer="independent",
        on_invalid="repair",
    )
    assert [tier.manifest.epsilon for tier in made.tiers] == [0.1]


def test_real_rows_are_never_written_among_releases(tmp_path):
    release(tmp_path, 1, "independent")
    with pytest.raises(synthflow.InputError, match="holds releases"):
        synthflow.check(tables.frame(), tables.schema(), out=tmp_path / "latest" / "clean.csv")


def test_a_table_longer_than_its_trial_is_what_the_report_describes(clinic, monkeypatch):
    monkeypatch.setattr("synthflow.pipelines.release.tier.TRIAL_CELLS", 2000)
    release = synthflow.release(clinic.job)
    figures, table = json.loads((release.folder / "report.json").read_text()), release.table
    [age] = [each["average"] for each in figures["queries"] if each["column"] == "age"]

    assert len(table) == release.manifest.rows > 1500
    assert table["patient"].is_unique
    assert age["synthetic"] == pytest.approx(table["age"].clip(*age["caps"]).mean())
    assert {sum(each["synthetic"]) for each in figures["tables"]["columns"]} == {len(table)}
