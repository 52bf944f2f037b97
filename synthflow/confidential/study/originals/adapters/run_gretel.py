"""The LSTM from gretel-synthetics, in its private mode. It reads and writes rows as text."""

from __future__ import annotations

import math
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from exchange import Request, serve

GAP = "?"
INVALID_LINES_PER_ROW = 20


def synthesize(request: Request) -> tuple[Any, float]:
    from gretel_synthetics.config import TensorFlowConfig
    from gretel_synthetics.generate import generate_text
    from gretel_synthetics.tokenizers import CharTokenizerTrainer
    from gretel_synthetics.train import train

    rows = np.transpose([column.values for column in request.columns.values()])
    text = Path("rows.txt").resolve()
    text.write_text("".join(",".join(map(_spelled, row)) + "\n" for row in rows))
    epochs: list[Any] = []
    config = TensorFlowConfig(
        input_data_path=str(text),
        checkpoint_dir=str(text.with_name("model")),
        field_delimiter=",",
        dp=True,
        validation_split=False,
        epoch_callback=epochs.append,
        **request.settings,
    )
    train(config, CharTokenizerTrainer(config=config))
    lines = generate_text(
        config,
        line_validator=partial(_parsed, request=request),
        max_invalid=INVALID_LINES_PER_ROW * request.rows,
        num_lines=request.rows,
        parallelism=1,
    )
    drawn = [_parsed(line.text, request) for line in lines if line.valid]
    return np.transpose(drawn), float(epochs[-1].epsilon)


def _spelled(value: float) -> str:
    return GAP if math.isnan(value) else np.format_float_positional(value, trim="-")


def _parsed(line: str, request: Request) -> list[float]:
    """Raises for a line that is no valid row, and Gretel then writes another."""
    cells = line.split(",")
    if len(cells) != len(request.columns):
        raise ValueError("wrong length")
    row = [math.nan if cell == GAP else float(cell) for cell in cells]
    for place, column in enumerate(request.columns.values()):
        if not (column.nullable if cells[place] == GAP else column.min <= row[place] <= column.max):
            raise ValueError("outside the schema")
    return row


if __name__ == "__main__":
    serve(synthesize)
