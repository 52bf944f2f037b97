"""Stays whose patients are spread over files, and a proof that two runs saw the same statistics."""

import itertools

import numpy as np
import pytest

import synthflow
from synthflow.confidential.mechanisms import noise
from tests import stays
from tests.audit.replay import Tape

ROWS = 3000
SCHEMA = stays.schema(max_rows=3)


def write_files(folder, cuts=(), endings=(".parquet",)):
    """The same rows in the same order, with some to repair. Returns the files' pattern."""
    frame = stays.frame(ROWS, rows_each=5).sample(frac=1, random_state=0)
    frame.iloc[::97, frame.columns.get_loc("admitted")] = "never"
    frame.iloc[::101, frame.columns.get_loc("patient")] = None
    spans = itertools.pairwise([0, *sorted(cuts), ROWS])
    for place, ((start, stop), ending) in enumerate(zip(spans, itertools.cycle(endings))):
        path, part = folder / f"stays-{place:02}{ending}", frame[start:stop]
        (part.to_csv if ending == ".csv" else part.to_parquet)(path, index=False)
    return folder / "stays-*"


def release(data, out, **keys):
    options = {"synthesizer": "mosaic", "target": "cost", "on_invalid": "repair"} | keys
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(noise, "public_generator", lambda: np.random.default_rng(0))
        return synthflow.release(data, SCHEMA, 30, out=out, **options)


def recorded(run):
    tape = Tape()
    with pytest.MonkeyPatch.context() as patch:
        tape.record(patch)
        run()
    return tape


def assert_repeats(tape, run):
    """Given the tape's secret numbers, `run` hands every mechanism exactly what the tape has."""
    with pytest.MonkeyPatch.context() as patch:
        unplayed = tape.replay(patch)
        run()
    assert tape.calls
    assert not unplayed
    assert tape.largest_move == 0
