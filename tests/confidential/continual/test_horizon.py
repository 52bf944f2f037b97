"""Whatever befalls a job, no node of its trees is ever shown with two draws of noise."""

import shutil
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

import synthflow
from synthflow.confidential.continual import questions, state
from synthflow.confidential.mechanisms.tree import Tree
from synthflow.errors import RunError
from synthflow.ledger import seals
from synthflow.pipelines.release import output
from synthflow.public.release import releases_in
from tests import growing

ROWS = growing.frame()


class Killed(BaseException):
    pass


def kill(*_arguments, **_keywords):
    raise Killed


@pytest.fixture
def begun(tmp_path, seeded_noise):
    clinic = growing.Clinic(tmp_path)
    clinic.night(1, ROWS[:1000])
    return clinic


@pytest.fixture
def state_file(begun, home):
    [path] = home.rglob(state.STATE_FILE)
    return path


@pytest.fixture
def steps(monkeypatch):
    """What has been added to trees, and noised, from here on."""
    added, grown = [], Tree.grown
    monkeypatch.setattr(Tree, "grown", lambda tree, step: added.append(step) or grown(tree, step))
    return added


def test_the_state_is_its_owners_alone_and_holds_no_id(state_file):
    assert stat.S_IMODE(state_file.stat().st_mode) == 0o600
    assert stat.S_IMODE(state_file.parent.stat().st_mode) == 0o700
    assert b"v999" not in state_file.read_bytes().lower()


@pytest.mark.parametrize(
    ("owner", "step", "is_saved"),
    [(state, "save", False), (seals, "witness", True), (output, "publish", True)],
)
def test_a_killed_night_recovers_and_draws_again_only_if_nothing_was_saved(
    begun, steps, owner, step, is_saved
):
    original = getattr(owner, step)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(owner, step, lambda *given: kill() if steps else original(*given))
        with pytest.raises(Killed):
            begun.night(2, ROWS[:2000])
    assert len(releases_in(begun.out)) == 1
    steps.clear()
    assert begun.night(2).manifest.rows == pytest.approx(2000, abs=20)
    assert bool(steps) is not is_saved
    assert len(synthflow.budget("clinic").charges) == 1


@pytest.mark.parametrize(("owner", "step", "charges"), [(state, "save", 2), (seals, "witness", 1)])
def test_a_killed_first_night_pays_again_unless_it_was_saved(tmp_path, owner, step, charges):
    clinic = growing.Clinic(tmp_path)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(owner, step, kill)
        with pytest.raises(Killed):
            clinic.night(1, ROWS, epsilon=3)
    assert clinic.night(2, epsilon=3).manifest.night.number == 3 - charges
    assert len(synthflow.budget("clinic").charges) == charges


def test_a_retry_or_a_late_run_returns_the_newest_release(begun, steps):
    newest = begun.night(3, ROWS[:2000])
    steps.clear()
    assert begun.night(3, ROWS).folder == begun.night(2).folder == newest.folder
    assert not steps


def test_two_runs_at_once_draw_once_even_into_different_folders(begun, state_file, steps):
    ROWS.to_csv(begun.job().data, index=False)
    shutil.rmtree(begun.out)
    with ThreadPoolExecutor() as threads:
        first, second = threads.map(lambda out: begun.night(2, out=begun.folder / out), "ab")
    assert first.manifest.night == second.manifest.night
    assert len(steps) == len(state.load(state_file).trees)


def test_a_state_from_an_old_backup_is_refused_by_the_ledger(begun, state_file, steps):
    backup = state_file.read_bytes()
    begun.night(2, ROWS)
    newest = state_file.read_bytes()
    shutil.rmtree(begun.out)
    state_file.write_bytes(backup)
    steps.clear()
    with pytest.raises(RunError, match="not the newest that the ledger knows"):
        begun.night(3)
    assert not steps
    state_file.write_bytes(newest)
    assert begun.night(3).manifest.night.number == 3


def test_a_saved_draw_that_lost_to_another_is_never_shown(begun, state_file, steps):
    backup, witness = state_file.read_bytes(), seals.witness
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(seals, "witness", lambda *given: kill() if steps else witness(*given))
        with pytest.raises(Killed):
            begun.night(2, ROWS)
    unsealed = state_file.read_bytes()
    state_file.write_bytes(backup)
    begun.night(2)
    shutil.rmtree(begun.out)
    state_file.write_bytes(unsealed)
    with pytest.raises(RunError, match="not the newest that the ledger knows"):
        begun.night(2)


def test_a_whole_home_from_an_old_backup_is_refused_by_the_releases(begun, home, tmp_path):
    backup = shutil.copytree(home, tmp_path / "backup")
    begun.night(2, ROWS)
    shutil.rmtree(home)
    shutil.copytree(backup, home)
    with pytest.raises(RunError, match="older than its releases"):
        begun.night(3)


def test_a_lost_state_stops_the_job_and_pays_nothing(begun, state_file):
    state_file.unlink()
    with pytest.raises(RunError, match="is lost"):
        begun.night(2, ROWS)
    assert len(synthflow.budget("clinic").charges) == 1


def test_a_lost_ledger_stops_the_job(begun, home):
    (home / "ledger.sqlite").unlink()
    shutil.rmtree(begun.out)
    with pytest.raises(RunError, match="does not know the charge"):
        begun.night(2, ROWS)


def test_a_damaged_state_stops_the_job(begun, state_file):
    state_file.write_bytes(state_file.read_bytes()[:-1])
    with pytest.raises(RunError, match="damaged"):
        begun.night(2, ROWS)


def test_a_state_of_a_newer_format_stops_the_job(begun, monkeypatch):
    monkeypatch.setattr(state, "FORMAT", state.FORMAT - 1)
    with pytest.raises(RunError, match="newer synthflow"):
        begun.night(2, ROWS)


def test_a_version_that_asks_other_questions_stops_the_job(begun, monkeypatch):
    monkeypatch.setattr(questions, "SCORECARD_SHARE", 0.2)
    with pytest.raises(RunError, match="other questions"):
        begun.night(2, ROWS)


def test_a_later_night_that_was_built_on_a_lost_draw_is_never_shown(begun, state_file, steps):
    backup, witness = state_file.read_bytes(), seals.witness
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(seals, "witness", lambda *given: kill() if steps else witness(*given))
        with pytest.raises(Killed):
            begun.night(3, ROWS)
    forked = state_file.read_bytes()
    state_file.write_bytes(backup)
    begun.night(2)
    state_file.write_bytes(forked)
    with pytest.raises(RunError, match="not the newest that the ledger knows"):
        begun.night(3)


def test_another_job_of_the_same_name_does_not_publish_these_totals(begun, tmp_path):
    (tmp_path / "other").mkdir()
    with pytest.raises(synthflow.InputError, match="has changed its out"):
        growing.Clinic(tmp_path / "other").night(2, ROWS)
