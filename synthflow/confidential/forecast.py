"""What a run at some ε would make of a table, foreseen from exact counts for its curator."""

from collections.abc import Iterator

from synthflow.confidential.data.table import Table
from synthflow.confidential.gate import bounded
from synthflow.confidential.mechanisms.gaussian import Gaussian
from synthflow.confidential.mechanisms.threshold import Threshold
from synthflow.confidential.partitions.partitioned import Partitioned
from synthflow.confidential.statistics.votes import Votes
from synthflow.public import domains
from synthflow.public.accounting import largest_rho, threshold_delta
from synthflow.public.schema import NumericColumn
from synthflow.public.signal import noise_warning, rows_needed
from synthflow.public.text import counted


def forecast(table: Table, epsilon: float, delta: float) -> tuple[str, ...]:
    """Whether the table is large enough, and which columns to complete from the codebook."""
    table = bounded(table)
    table = table.where(table.usable)
    size = noise_warning(table.schema, len(table), epsilon, delta) or (
        f"The table is large enough for ε = {epsilon:g}: it has {len(table):,} usable rows and "
        f"needs about {rows_needed(table.schema, epsilon, delta):,}."
    )
    return size, *_open_columns(table, epsilon, delta)


def _open_columns(table: Table, epsilon: float, delta: float) -> Iterator[str]:
    columns = table.schema.open_columns
    for name, column in columns.items():
        rho = domains.rho_per_column(table.schema, largest_rho(epsilon, delta))
        votes = Votes(Partitioned.of(table), name)
        if isinstance(column, NumericColumn):
            outcome = _bounds(votes, domains.Octaves(column), Gaussian(1, rho))
        else:
            share = threshold_delta(delta) / len(columns)
            outcome = _labels(votes, Threshold(rho * domains.THRESHOLD_SHARE, share))
        yield f"Column '{name}' {outcome}. Take {domains.keys_to_add(column)} from the codebook."


def _bounds(votes: Votes, octaves: domains.Octaves, mechanism: Gaussian) -> str:
    counts = votes.by_octave(octaves).values
    filled = (counts > domains.FILLED * mechanism.sigma).nonzero()[0]
    if not len(filled):
        needed = round(domains.FILLED * mechanism.sigma)
        return f"would likely be left out: it needs {needed:,} patients within a factor of two"
    within = counts[filled[0] : filled[-1] + 1].sum() / counts.sum()
    return f"would get bounds with noise, around about {within:.0%} of its patients"


def _labels(votes: Votes, mechanism: Threshold) -> str:
    counts = list(votes.by_label().values())
    kept = [count for count in counts if count >= mechanism.least_count]
    need = f"a label needs {mechanism.least_count:,} patients"
    if not kept:
        return f"would likely be left out: {need}"
    return (
        f"would keep about {len(kept):,} of its {counted(len(counts), 'label')}, those of "
        f"{sum(kept) / sum(counts):.0%} of its patients: {need}"
    )
