import tracemalloc

import numpy as np
import pytest
from scipy.spatial.distance import pdist

import synthflow
from synthflow.confidential import masking
from synthflow.public.coordinates import from_points, to_points
from synthflow.public.schema import Schema
from synthflow.public.tables import to_arrow, to_pandas
from tests import tables

FORMS = [masking.Settings(form=form) for form in ("noise_first", "mask_first")]
SCHEMA = Schema.load(tables.schema())


def clinic_columns(rows):
    frame = tables.frame(rows)
    frame["ward"] = frame["ward"].map(SCHEMA.columns["ward"].labels.index)
    return {name: frame[name].to_numpy(float) for name in SCHEMA.modelled}


# Table 1 of Shigang Chen's slides, "Making Parkinson's Disease Data AI-Ready".
@pytest.mark.parametrize(
    ("epsilon", "delta", "necessary", "sufficient", "masked"),
    [
        (0.1, 0.01, 23.3, 25.4, [6.9, 6.4, 9.5, 8.9, 13.1, 12.1]),
        (0.1, 0.001, 30.9, 32.5, [7.1, 6.4, 9.8, 8.9, 13.5, 12.1]),
        (0.01, 0.01, 232.6, 254.1, [21.8, 20.2, 30.2, 28.0, 41.5, 38.3]),
        (0.01, 0.001, 309.0, 325.2, [22.4, 20.2, 31.0]),
    ],
)
def test_the_noise_is_that_of_the_slides(epsilon, delta, necessary, sufficient, masked):
    shapes = [(rows, width) for width in (1, 5, 20) for rows in (100, 10_000)][: len(masked)]
    assert round(masking.necessary_sigma(epsilon, delta), 1) == necessary
    assert round(masking.sufficient_sigma(epsilon, delta), 1) == sufficient
    assert [round(masking.masked_sigma(epsilon, delta, *shape), 1) for shape in shapes] == masked


def test_the_bound_without_a_mask_is_used_only_where_it_holds_and_is_lower():
    assert masking.least_sigma(1, 1e-6, 10_000, 200) == masking.sufficient_sigma(1, 1e-6)
    assert masking.least_sigma(1, 1e-6, 10_000, 5) == masking.masked_sigma(1, 1e-6, 10_000, 5)
    assert masking.least_sigma(2, 1e-6, 10_000, 200) == masking.masked_sigma(2, 1e-6, 10_000, 200)


def test_the_mask_keeps_products_of_columns_and_nothing_of_a_row():
    table = np.random.default_rng(0).normal(5, 1, (4, 3))
    draws = np.array([masking.mixed(table) for _ in range(2000)])

    np.testing.assert_allclose(draws[0].T @ draws[0], table.T @ table)
    np.testing.assert_allclose(draws.mean(axis=0), 0, atol=0.8)


@pytest.mark.parametrize("settings", FORMS)
@pytest.mark.parametrize("max_rows", [None, 3])
def test_both_forms_add_the_noise_of_the_bound(settings, max_rows, monkeypatch):
    seen = []
    monkeypatch.setattr(masking, "_as_points", lambda masked, _: seen.append(masked) or masked)
    monkeypatch.setattr(masking, "from_points", lambda *_: {})
    masking.mask(clinic_columns(5000), Schema.load(tables.schema(max_rows)), settings, 0.1, 1e-6)

    sigma = (max_rows or 1) * masking.masked_sigma(0.1, 1e-6, *seen[0].shape)
    assert seen[0].std() == pytest.approx(sigma, rel=0.02)


@pytest.mark.parametrize("settings", FORMS)
@pytest.mark.parametrize("epsilon", [0.01, 1000])
def test_rows_are_valid(settings, epsilon):
    masked = masking.mask(clinic_columns(500), SCHEMA, settings, epsilon, 1e-6)
    table = to_pandas(to_arrow(SCHEMA, masked))

    assert len(table) == 500
    tables.assert_valid(table, tables.COLUMNS)


@pytest.mark.parametrize("settings", FORMS)
def test_with_little_noise_it_keeps_moments_and_no_row(settings):
    real = clinic_columns(50_000)
    tracemalloc.start()
    masked = masking.mask(real, SCHEMA, settings, 1000, 1e-6)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert masked["age"].mean() == pytest.approx(real["age"].mean(), abs=2)
    assert np.corrcoef(masked["smoker"], masked["ward"] == 1)[0, 1] > 0.2
    assert abs(np.corrcoef(masked["age"], real["age"])[0, 1]) < 0.05
    assert peak < 100e6  # A would take 20 GB


def test_points_are_at_most_one_apart_and_give_their_rows_back():
    columns = {
        "age": np.array([0.0, 110, 0]),
        "bmi": np.array([10, 90, np.nan]),
        "cost": np.array([0, 1e6, 0]),
        "ward": np.array([0.0, 3, 1]),
        "smoker": np.array([0.0, 1, 0]),
    }
    points = to_points(columns, SCHEMA)

    np.testing.assert_allclose(pdist(points), [1, 0.4**0.5, 1])
    np.testing.assert_equal(from_points(points, SCHEMA), columns)


def test_a_table_with_too_few_rows_is_refused():
    with pytest.raises(synthflow.RunError, match="more rows than its 11 coordinates"):
        masking.mask(clinic_columns(11), SCHEMA, FORMS[0], 1, 1e-6)


@pytest.mark.parametrize("command", [synthflow.fit, synthflow.release])
def test_fit_and_release_refuse_it_uncharged(command, clinic):
    with pytest.raises(synthflow.InputError, match=r"studies only.*adding or removing a patient"):
        command(clinic.data, clinic.schema, 1, synthesizer="masking", out=clinic.out)
    assert synthflow.budget() == []
    assert not clinic.out.exists()
