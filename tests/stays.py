"""Made-up hospital stays, with dates, rules, and a codebook that lacks labels and bounds."""

import numpy as np
import pandas as pd

DATES = {"type": "date", "min": "2015-01-01", "max": "2026-12-31"}
COLUMNS = {
    "patient": {"type": "id"},
    "admitted": DATES | {"format": "%d.%m.%Y"},
    "discharged": DATES | {"nullable": True},
    "diagnosis": {"type": "category"},
    "cost": {"type": "number", "min": 0, "decimals": 2},
    "smoker": {"type": "boolean"},
    "pack_years": {"type": "integer"},
}
RULES = [
    {"order": ["admitted", "discharged"]},
    {"if": {"smoker": False}, "then": {"pack_years": 0}},
]
COMMON = ["I10", "E11.9", "J18"]


def schema(max_rows=None, **keys):
    unit = {"patient": "patient", "max_rows": max_rows} if max_rows else "row"
    head = {"name": "clinic", "unit": unit, "lifetime_epsilon": 1000}
    return head | {"columns": COLUMNS, "rules": RULES} | keys


def frame(rows=4000, rows_each=1):
    """A fifth of the rows have a diagnosis of their own."""
    rng = np.random.default_rng(0)
    admitted = pd.Timestamp("2018-01-01") + pd.to_timedelta(rng.integers(0, 2000, rows), "D")
    discharged = admitted + pd.to_timedelta(rng.geometric(1 / 6, rows), "D")
    rare = [f"R{row}" for row in range(rows)]
    smoker = rng.random(rows) < 0.4
    return pd.DataFrame(
        {
            "patient": [f"P{row // rows_each}" for row in range(rows)],
            "admitted": admitted.strftime("%d.%m.%Y"),
            "discharged": discharged.where(rng.random(rows) > 0.1),
            "diagnosis": np.where(rng.random(rows) < 0.2, rare, rng.choice(COMMON, rows)),
            "cost": rng.lognormal(7, 0.7, rows).round(2),
            "smoker": smoker,
            "pack_years": rng.integers(5, 60, rows) * smoker,
        }
    )


def assert_obeys(table):
    assert not (table["discharged"] < table["admitted"]).any()
    assert (table["pack_years"][~table["smoker"]] == 0).all()
