import pytest

from synthflow.confidential.evaluation.real import RealRows
from synthflow.confidential.gate import Reading
from synthflow.errors import InputError
from synthflow.public.schema import Schema
from tests import tables


def read(frame, holdout=None, target="age", max_rows=2):
    return RealRows.read(Reading(frame), holdout, Schema.load(tables.schema(max_rows)), target)


def test_no_patient_is_on_both_sides_and_all_sizes_share_one_test():
    real = read(tables.frame(1000, rows_each=4))
    small, whole = real.split(500), real.split(1000)

    assert (len(small.train), len(whole.train), len(whole.test)) == (400, 800, 200)
    assert set(small.train.patients) < set(whole.train.patients)
    assert not set(whole.train.patients) & set(whole.test.patients)
    assert small.test.patients.tolist() == whole.test.patients.tolist()


def test_nothing_is_held_out_with_a_holdout_or_without_a_target():
    frame = tables.frame(100)
    assert len(read(frame[:60], holdout=frame[60:]).split(60).train) == 60
    assert len(read(frame, target=None).split(100).train) == 100


def test_two_patients_are_enough_to_split_and_one_is_not():
    split = read(tables.frame(8, rows_each=4)).split(8)
    assert (len(split.train), len(split.test)) == (4, 4)
    with pytest.raises(InputError, match="too few patients"):
        read(tables.frame(4, rows_each=4)).split(4)


def test_a_holdout_that_shares_a_patient_is_refused_however_the_id_is_spelled():
    frame = tables.frame(100)
    holdout = frame[59:].assign(patient=lambda rows: rows.patient.str.lower())
    with pytest.raises(InputError, match="some of its patients are in the data too"):
        read(frame[:60], holdout)


def test_the_digest_follows_rows_and_schema_and_nothing_else():
    frame = tables.frame(100)
    changed = frame.assign(cost=frame.cost.where(frame.index != 7, 1.0))
    reals = [read(frame), read(changed), read(frame, target="bmi"), read(frame, max_rows=3)]
    digests = [real.split(100).digest() for real in reals]

    assert len(set(digests)) == 4
    assert read(frame.assign(unlisted=1)).split(100).digest() == digests[0]
