import tracemalloc

import numpy as np
import pandas as pd
import pytest

import synthflow
from synthflow.confidential.synthesizers.mwem.queries import with_margins
from synthflow.confidential.synthesizers.mwem.weights import Weights
from synthflow.public.encoding import Cells, Marginal
from synthflow.public.pairs import PairLayout


def even_marginal(name, cells):
    of_bin = np.append(np.arange(cells), 0)
    mass = np.append(np.full(cells, 1 / cells), 0)
    return Marginal(Cells(name, np.arange(cells + 1) - 0.5, of_bin), mass)


def fitted_shares(*answers):
    """The table of two even columns, after updates on each (shares, sigma) of it."""
    marginals = [even_marginal("a", 2), even_marginal("b", 3)]
    weights = Weights(marginals, 20_000, np.random.default_rng(0))
    for shares, sigma in answers:
        weights.add((0, 1), shares, sigma)
    for _ in range(20):
        weights.update()
    return weights.pair_shares(PairLayout([each.cells for each in marginals]))[:2, 2:]


SKEWED = np.array([[4, 2, 0], [0, 2, 4]]) / 12


def test_the_weights_come_to_match_an_exact_answer():
    assert fitted_shares((SKEWED, 1e-6)) == pytest.approx(SKEWED, abs=0.01)


def test_the_weights_pay_little_heed_to_an_answer_that_is_all_noise():
    assert fitted_shares((SKEWED, 10)) == pytest.approx(1 / 6, abs=0.01)


def test_two_answers_to_one_query_count_by_their_precision():
    shares = fitted_shares((SKEWED, 1e-6), (SKEWED[::-1], 2e-6))
    assert shares == pytest.approx(0.8 * SKEWED + 0.2 * SKEWED[::-1], abs=0.01)


def test_an_answer_is_moved_to_the_nearest_table_that_agrees_with_the_columns():
    noise = np.array([[0.1], [-0.2]]) + np.array([0.05, 0, -0.3]) - 0.1 * (SKEWED == 0)
    moved = with_margins(SKEWED + noise, SKEWED.sum(axis=1), SKEWED.sum(axis=0))
    assert moved == pytest.approx(SKEWED, abs=1e-3)


def test_an_answer_that_contradicts_the_columns_does_not_disturb_them():
    shares = fitted_shares((np.array([[0.6, 0.1, -0.1], [0.1, 0.4, -0.1]]), 1e-6))

    assert shares.sum(axis=0) == pytest.approx(1 / 3, abs=0.003)
    assert shares == pytest.approx(np.array([[2, 0, 1], [0, 2, 1]]) / 6, abs=0.01)


def test_it_finds_a_chain_of_copies_in_a_domain_too_large_to_list():
    labels = np.random.default_rng(0).integers(10, size=(5000, 24))
    labels[:, 1:6] = labels[:, :1]
    frame = pd.DataFrame(labels).add_prefix("c")
    columns = {name: {"type": "category", "values": list(range(10))} for name in frame}
    schema = {"name": "wide", "unit": "row", "columns": columns}

    tracemalloc.start()
    model = synthflow.fit(frame, schema, 10, synthesizer={"mwem": {"particles": 10_000}})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    table = model.sample(5000)

    assert (table["c0"] == table["c5"]).mean() > 0.8
    assert (table["c0"] == table["c6"]).mean() == pytest.approx(0.1, abs=0.04)
    assert peak < 100e6
