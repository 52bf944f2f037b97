"""A fitted model: sampling it, saving it and opening it again."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
import pyarrow as pa
import safetensors.numpy
from pydantic import Field, TypeAdapter

from synthflow.errors import InputError
from synthflow.progress import progress
from synthflow.public.arrays import Columns
from synthflow.public.folders import new_file, new_folder
from synthflow.public.guarantee import Guarantee
from synthflow.public.models.samplers import Sampler
from synthflow.public.models.sieve import Sieve, Where, condition_of
from synthflow.public.ruling import Ruling
from synthflow.public.schema import Schema
from synthflow.public.signal import count_noise
from synthflow.public.spec import Spec
from synthflow.public.tables import to_arrow, to_pandas, write_table

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 1
DESCRIPTION_FILE = "model.json"
WEIGHTS_FILE = "weights.safetensors"
BATCH_ROWS = 100_000
LEAST_RULED_ROWS = 4096
"""Rows trade values to obey a rule, so a small draw is cut from a larger one."""


class _Request(Spec):
    rows: int | None = Field(ge=1, le=10**10)
    """How many rows to draw."""
    seed: int | None = Field(ge=0)
    """A whole number that makes the draw repeatable."""


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A private model of a table. It may be published, and sampling it costs nothing more."""

    schema: Schema
    rows: int
    """The real table's noisy row count."""
    synthesizer: str
    settings: dict[str, Any]
    device: str
    guarantee: Guarantee
    sampler: Annotated[Sampler, Field(discriminator="kind")]
    """It draws the schema's free columns, which no rule binds."""
    warnings: tuple[str, ...] = ()

    def __repr__(self) -> str:
        epsilon = f"ε = {self.guarantee.epsilon:g}"
        return f"<{self.synthesizer} model of {self.schema.name}, {epsilon}, {self.rows:,} rows>"

    def sample(
        self, rows: int | None = None, *, seed: int | None = None, where: Where | None = None
    ) -> "pd.DataFrame":
        """Draw a synthetic table, by default as long as the noisy row count.

        `where` gives columns a value, a range such as "65..80", None for a gap, or a list of these.
        """
        return to_pandas(pa.concat_tables(self._batches(rows, seed, where)))

    def sample_to(
        self,
        out: Path | str,
        rows: int | None = None,
        seed: int | None = None,
        where: Where | None = None,
    ) -> None:
        """Stream a synthetic table to a .csv, .csv.gz or .parquet file."""
        with new_file(Path(out)) as staged:
            write_table(self._batches(rows, seed, where), staged)

    def _batches(
        self, rows: int | None, seed: int | None, where: Where | None
    ) -> Iterator[pa.Table]:
        request = _Request.parse({"rows": rows, "seed": seed})
        rows, rng = request.rows or self.rows, np.random.default_rng(request.seed)
        draw_rows: Callable[[int], Columns] = partial(draw, self.sampler, self.schema, rng=rng)
        if where:
            noise = count_noise(self.schema, self.guarantee.epsilon, self.guarantee.delta)
            condition = condition_of(where, self.schema)
            draw_rows = Sieve(draw_rows, condition, rows, noise_share=noise / self.rows).draw
        with progress("Sampling", rows) as advance:
            for start in range(0, rows, BATCH_ROWS):
                size = min(BATCH_ROWS, rows - start)
                yield to_arrow(self.schema, draw_rows(size), start + 1)
                advance(size)

    def save(self, folder: Path | str) -> None:
        """Store the model in a new folder."""
        with new_folder(Path(folder)) as staged:
            self.write_into(staged)

    def write_into(self, folder: Path) -> None:
        tensors: dict[str, Any] = {}
        description = {"format": FORMAT} | _codec().dump_python(self, mode="json", context=tensors)
        folder.mkdir(exist_ok=True)
        (folder / DESCRIPTION_FILE).write_text(json.dumps(description, indent=1))
        (folder / WEIGHTS_FILE).write_bytes(safetensors.numpy.save(tensors))


def draw(sampler: Sampler, schema: Schema, rows: int, rng: np.random.Generator) -> Columns:
    """Rows from a sampler, as values that the schema and its rules allow."""
    ruling = Ruling(schema)
    drawn = sampler.draw(max(rows, LEAST_RULED_ROWS) if schema.rules else rows, rng)
    free = {name: column.snap(drawn[name]) for name, column in ruling.free_schema.modelled.items()}
    return {name: values[:rows] for name, values in ruling.applied(free, rng).items()}


def load(folder: Path | str) -> Model:
    """Open a model's folder, or the model of a release's folder."""
    folder = Path(folder)
    if (folder / "model").is_dir():
        folder /= "model"
    try:
        description = json.loads((folder / DESCRIPTION_FILE).read_bytes())
        if description["format"] > FORMAT:
            raise InputError(f"A newer synthflow wrote the model in {folder}. Upgrade to open it.")
        tensors = safetensors.numpy.load((folder / WEIGHTS_FILE).read_bytes())
        model = _codec().validate_python(description, context=tensors)
        if any(np.isnan(array).any() for array in tensors.values()):
            raise ValueError("an array holds NaN")
        draw(model.sampler, model.schema, 1, np.random.default_rng(0))  # fails on a wrong shape
    except OSError as error:
        cure = "Name the folder of a model, of a release, or of one of a release's tiers."
        raise InputError(f"Cannot read {error.filename}: {error.strerror}. {cure}") from None
    except (ValueError, LookupError, TypeError, safetensors.SafetensorError):
        raise InputError(f"The model in {folder} is damaged. Restore it from a copy.") from None
    return model


@cache
def _codec() -> TypeAdapter[Model]:
    return TypeAdapter(Model)
