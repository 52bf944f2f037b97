"""Raw tables end to end."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby

import numpy as np
import pyarrow as pa

from synthflow.confidential.data.cells import spelled_alike
from synthflow.confidential.data.limits import rows_at_once
from synthflow.confidential.data.raw import Places, RawTable


def joined(tables: Sequence[RawTable]) -> RawTable:
    """With the columns that all of them have."""
    shared = [name for name in tables[0].columns if all(name in t.columns for t in tables)]
    return RawTable(
        {name: joined_column([table.columns[name] for table in tables]) for name in shared},
        tables[0].decimal_mark,
        sum(table.ragged for table in tables),
        partial(_joined_places, [table.places for table in tables]),
        tables[0].descriptions,
    )


def coalesced(tables: Iterable[RawTable]) -> Iterator[RawTable]:
    """Small ones joined, but only where that changes no type, since other rows decide it."""
    for _, alike in groupby(tables, lambda table: [c.type for c in table.columns.values()]):
        run, rows = [], 0
        for table in alike:
            run.append(table)
            rows += len(table)
            if 2 * rows >= rows_at_once(len(table.columns)):
                yield joined(run)
                run, rows = [], 0
        if run:
            yield joined(run)


def joined_column(parts: Sequence[pa.ChunkedArray]) -> pa.ChunkedArray:
    """Where the types differ, text holds them all, and reads as each type would."""
    if len({part.type for part in parts}) > 1:
        parts = [spelled_alike(part).cast(pa.large_string()) for part in parts]
    return pa.chunked_array([chunk for part in parts for chunk in part.chunks], parts[0].type)


def _joined_places(finders: Sequence[Callable[[], Places]]) -> Places:
    places = [find() for find in finders]
    return Places(
        places[0].word,
        np.concatenate([each.of_rows for each in places]),
        np.concatenate([each.of_ragged for each in places]),
    )
