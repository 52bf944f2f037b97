"""Which device a synthesizer is given."""

import pytest

from synthflow.confidential.synthesizers import candidates
from synthflow.public.job import Recipe
from synthflow.public.schema import Schema


@pytest.mark.parametrize(
    ("synthesizer", "columns", "asked", "has_gpu", "given"),
    [
        ("lstm", 20, "auto", True, "cuda"),
        ("lstm", 20, "auto", False, "cpu"),
        ("lstm", 20, "cpu", True, "cpu"),
        ("lstm", 3, "auto", True, "cpu"),
        ("lstm", 3, "cuda", True, "cuda"),
        ("mwem", 20, "cuda", True, "cpu"),
    ],
)
def test_a_gpu_is_used_where_it_helps_or_is_asked_for(
    synthesizer, columns, asked, has_gpu, given, monkeypatch
):
    monkeypatch.setattr(candidates, "has_gpu", lambda: has_gpu)
    flags = {f"c{number}": {"type": "boolean"} for number in range(columns)}
    schema = Schema.load({"name": "flags", "unit": "row", "columns": flags})
    recipe = Recipe.parse({"epsilon": 1, "synthesizers": synthesizer, "device": asked})

    assert [each.device for each in candidates.candidates(recipe, schema)] == [given]
