"""`synthflow train` and `synthflow predict`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

import synthflow
from synthflow.cli import messages, options
from synthflow.progress import console
from synthflow.public.text import counted


def train(
    job: Annotated[Path, Argument(help="A job's YAML file.")],
    out: Annotated[Path | None, Option(help="Replaces the job's folder.")] = None,
    epsilon: Annotated[float | None, options.epsilon] = None,
    device: options.Device = None,
    on_invalid: options.OnInvalid = None,
) -> None:
    """Train a private classifier or regressor. Prints its model card's path."""
    trained = synthflow.train(job, out=out, epsilon=epsilon, device=device, on_invalid=on_invalid)
    manifest = trained.manifest
    console.print(f"Trained {manifest.learner} at ε = {manifest.epsilon:g}.")
    console.print(messages.balance_line(synthflow.budget(manifest.account)))
    console.print(f"Publish {trained.public} alone. CONFIDENTIAL test figures: {trained.report}")
    echo(trained.card)


def predict(
    model: Annotated[Path, Argument(help="A folder that `train` wrote, or its public part.")],
    data: Annotated[Path, Argument(help="A table; or an image, a folder of them or an .npz file.")],
    out: Annotated[Path, Option(help="A .csv, .csv.gz or .parquet file.")],
    on_invalid: options.OnInvalid = None,
) -> None:
    """Predict with a trained model. It costs no budget."""
    made = synthflow.predict(model, data, out=out, on_invalid=on_invalid or "stop")
    console.print(f"Wrote {counted(len(made), 'prediction')} to {out}.")
