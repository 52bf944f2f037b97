"""From a trained model and real records to predictions. It charges nothing."""

from pathlib import Path

import pyarrow as pa

from synthflow.confidential.gate import Data
from synthflow.confidential.predicting import predictions, refuse_unfit_place
from synthflow.public.folders import new_file
from synthflow.public.job import OnInvalid
from synthflow.public.predictors.predictor import load_predictor
from synthflow.public.tables import write_table


def predict(model: Path, data: Data, on_invalid: OnInvalid, out: Path | None) -> pa.Table:
    predictor = load_predictor(model)
    if out is None:
        return predictions(predictor, data, on_invalid)
    refuse_unfit_place(out, data)
    with new_file(out, mode=0o600) as staged:
        table = predictions(predictor, data, on_invalid)
        write_table([table], staged)
    return table
