"""MWEM, AIM, DPCTGAN and PATECTGAN from smartnoise-synth."""

from functools import partialmethod
from typing import Any

import numpy as np
import pandas as pd
from exchange import Column, Request, serve


class Binned:
    """A column as codes: one for each value or each equal range, and the last for a gap."""

    def __init__(self, column: Column, most: int) -> None:
        half_step = 0 if column.type == "number" else 0.5
        low, high = column.min - half_step, column.max + half_step
        self.exact = column.type == "label" or (column.type == "integer" and high - low <= most)
        self._edges = np.linspace(low, high, 1 + (round(high - low) if self.exact else most))

    def codes(self, values: Any) -> Any:
        return np.searchsorted(np.append(self._edges[1:-1], np.inf), values, side="right")

    def values(self, codes: Any) -> Any:
        edges, places = np.append(self._edges, np.nan), np.asarray(codes, int)
        return edges[places] + np.diff(edges)[places] * np.random.default_rng().random(len(places))


def synthesize(request: Request) -> tuple[list[Any], float | None]:
    from snsynth import Synthesizer, transform

    settings, is_gan = dict(request.settings), request.method.endswith("gan")
    most = settings.pop("bins")
    table, steps, binned = {}, [], {}
    for name, column in request.columns.items():
        bins = Binned(column, most)
        if is_gan and not (bins.exact or column.nullable or column.min == column.max):
            table[name] = column.values
            steps.append(transform.MinMaxTransformer(lower=column.min, upper=column.max))
        else:
            table[name], binned[name] = bins.codes(column.values), bins
            label = transform.LabelTransformer(nullable=False)
            one_hot = transform.ChainTransformer([label, transform.OneHotEncoder()])
            steps.append(one_hot if is_gan else label)
    if request.method != "mwem":
        settings["delta"] = request.delta
    if request.method == "aim":
        _sample_rows_independently()
    model = Synthesizer.create(request.method, epsilon=request.epsilon, **settings)
    model.fit(pd.DataFrame(table), transformer=transform.TableTransformer(steps))
    drawn = model.sample(request.rows)
    return [binned[k].values(drawn[k]) if k in binned else drawn[k] for k in table], request.epsilon


def _sample_rows_independently() -> None:
    """mbi's default sampler links the columns through row order, which would wrong AIM."""
    from mbi import MarkovRandomField

    sample = partialmethod(MarkovRandomField.synthetic_data, method="sample")
    MarkovRandomField.synthetic_data = sample


if __name__ == "__main__":
    serve(synthesize)
