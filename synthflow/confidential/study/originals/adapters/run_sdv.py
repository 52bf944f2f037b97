"""CTGAN from sdv. It is not private."""

from typing import Any

import pandas as pd
from exchange import Request, serve

TABLE = "table"


def synthesize(request: Request) -> tuple[list[Any], None]:
    from sdv.metadata import Metadata
    from sdv.single_table import CTGANSynthesizer

    kinds = {
        name: {"sdtype": "categorical" if column.type == "label" else "numerical"}
        for name, column in request.columns.items()
    }
    metadata = Metadata.load_from_dict({"tables": {TABLE: {"columns": kinds}}})
    model = CTGANSynthesizer(metadata, **request.settings)
    model.fit({TABLE: pd.DataFrame({k: column.values for k, column in request.columns.items()})})
    drawn = model.sample(num_rows=request.rows)[TABLE]
    return [drawn[name] for name in request.columns], None


if __name__ == "__main__":
    serve(synthesize)
