"""No cell of a real row reaches an output, a message, a log or the ledger."""

import traceback

import pytest

import synthflow
from synthflow.confidential.data.table import Table
from synthflow.confidential.oracle import Oracle
from tests.audit import canaries


@pytest.fixture
def planted(clinic, caplog):
    caplog.set_level("DEBUG")
    canaries.plant(clinic.data)
    return clinic


def test_the_search_finds_what_was_planted(planted):
    assert len(canaries.found_in(canaries.all_bytes(planted.data.parent))) == 3


@pytest.mark.parametrize(("on_invalid", "status"), [("stop", 2), ("repair", 0)])
@pytest.mark.parametrize("command", ["release", "fit", "check"])
def test_no_command_shows_a_cell(cli, planted, home, caplog, command, on_invalid, status):
    spend = ["--epsilon", 1000, "--synthesizer", "independent", "--out", planted.out]
    options = ["--schema", planted.schema, "--on-invalid", on_invalid]
    ran = cli(command, planted.data, *options, *spend * (command != "check"))

    assert ran.status == status
    assert not canaries.found_in(
        ran.out, ran.err, caplog.text, canaries.all_bytes(planted.out, home)
    )


@pytest.mark.parametrize(("owner", "step"), [(Table, "typed"), (Oracle, "count")])
def test_a_crash_loses_its_text_its_cause_and_its_frames(planted, monkeypatch, owner, step):
    monkeypatch.setattr(owner, step, lambda *_, **__: int(canaries.WORD))
    with pytest.raises(synthflow.RunError, match="Internal error: ValueError") as raised:
        synthflow.release(planted.job, on_invalid="repair")

    told = traceback.TracebackException.from_exception(raised.value, capture_locals=True)
    assert raised.value.__context__ is None
    assert "_admit" not in [frame.name for frame in told.stack]
    assert not canaries.found_in(*told.format())
