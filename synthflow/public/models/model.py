"""A fitted model: sampling it, saving it and opening it again."""

import operator
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
import pyarrow as pa
from pydantic import Field

from synthflow.progress import progress
from synthflow.public.arrays import Columns, length_of
from synthflow.public.folders import new_file, new_folder
from synthflow.public.guarantee import Guarantee
from synthflow.public.models.samplers import Sampler
from synthflow.public.models.sieve import Sieve, Where, condition_of
from synthflow.public.ruling import Ruling
from synthflow.public.schema import Schema
from synthflow.public.signal import count_noise
from synthflow.public.spec import Spec
from synthflow.public.storage import Storage
from synthflow.public.tables import as_arrow_batches, to_pandas, write_table
from synthflow.public.threads import on_threads

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 1
BATCH_ROWS = 100_000
BATCH_CELLS = 10**7
MOST_THREADS = 8
"""Each holds a batch, several times over."""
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
        batches = drawn_in_batches(self.sampler, self.schema, rows, rng)
        if where:
            noise = count_noise(self.schema, self.guarantee.epsilon, self.guarantee.delta)
            condition = condition_of(where, self.schema)
            draw_rows = partial(_batch, self.sampler, self.schema, rng=rng)
            sieve = Sieve(draw_rows, condition, rows, noise_share=noise / self.rows)
            batches = map(sieve.draw, _batch_sizes(self.schema, rows))
        with progress("Sampling", rows) as advance:
            for table in as_arrow_batches(self.schema, batches):
                yield table
                advance(len(table))

    def save(self, folder: Path | str) -> None:
        """Store the model in a new folder."""
        with new_folder(Path(folder)) as staged:
            self.write_into(staged)

    def write_into(self, folder: Path) -> None:
        _STORAGE.write(self, folder)


_STORAGE = Storage(
    Model,
    FORMAT,
    mark="sampler",
    cure="Name the folder of a model that `fit` made, of a release, or of one of its tiers.",
)


def draw(
    sampler: Sampler,
    schema: Schema,
    rows: int,
    rng: np.random.Generator,
    first: Columns | None = None,
) -> Columns:
    """Rows from a sampler, as values that the schema and its rules allow.

    `first` holds those of them that were drawn before.
    """
    first = first or {name: np.empty(0) for name in schema.modelled}
    rest = drawn_in_batches(sampler, schema, rows - length_of(first), rng)
    table: Columns = {name: np.empty(rows) for name in first}
    start = 0
    for batch in chain([first], rest):
        for name, values in batch.items():
            table[name][start : start + len(values)] = values
        start += length_of(batch)
    return table


def drawn_in_batches(
    sampler: Sampler, schema: Schema, rows: int, rng: np.random.Generator
) -> Iterator[Columns]:
    """Each has a generator of its own, so a seed gives the same rows on any number of threads."""
    sizes = _batch_sizes(schema, rows)
    draws = (partial(_batch, sampler, schema, size, rng.spawn(1)[0]) for size in sizes)
    return on_threads(operator.call, draws, MOST_THREADS)


def _batch_sizes(schema: Schema, rows: int) -> Iterator[int]:
    step = min(BATCH_ROWS, BATCH_CELLS // len(schema.modelled))
    return (min(step, rows - start) for start in range(0, rows, step))


def _batch(sampler: Sampler, schema: Schema, rows: int, rng: np.random.Generator) -> Columns:
    ruling = Ruling(schema)
    drawn = sampler.draw(max(rows, LEAST_RULED_ROWS) if schema.rules else rows, rng)
    free = {name: column.snap(drawn[name]) for name, column in ruling.free_schema.modelled.items()}
    return {name: values[:rows] for name, values in ruling.applied(free, rng).items()}


def load(folder: Path | str) -> Model:
    """Open a model's folder, or the model of a release's folder."""
    folder = Path(folder)
    if (folder / "model").is_dir():
        folder /= "model"
    rng = np.random.default_rng(0)
    return _STORAGE.read(folder, lambda model: draw(model.sampler, model.schema, 1, rng))
