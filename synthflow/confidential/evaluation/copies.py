"""Spotting an outright copy of the real table, which needs no holdout."""

import pandas as pd

from synthflow.public.arrays import Columns

LEAST_UNIQUE = 20
COPIED_SHARE = 0.9


def is_copy(real: Columns, synthetic: Columns) -> bool:
    """Whether it holds nearly all real rows that are one of a kind, where chance would not.

    Chance could, if most real rows have twins or the synthetic table is far longer.
    """
    ours, theirs = (_row_hashes(table) for table in (real, synthetic))
    unique = ours.drop_duplicates(keep=False)
    telling = len(unique) >= max(LEAST_UNIQUE, len(ours) / 2) and len(theirs) <= 2 * len(ours)
    return telling and bool(unique.isin(theirs).mean() >= COPIED_SHARE)


def _row_hashes(table: Columns) -> "pd.Series[int]":
    return pd.util.hash_pandas_object(pd.DataFrame(table), index=False)
