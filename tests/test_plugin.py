"""The example in the docs, installed as another package would install it."""

import re
import sys
import tomllib
from pathlib import Path

import pytest

import synthflow
from tests import tables
from tests.audit.replay import audit

PAGE = Path(__file__).parents[1] / "docs/synthesizers/plugins.md"


def code_block(language):
    [block] = re.findall(f"```{language}\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL)
    return block


@pytest.fixture
def install(tmp_path, monkeypatch):
    def install(source):
        [(group, entries)] = tomllib.loads(code_block("toml"))["project"]["entry-points"].items()
        lines = [f"[{group}]", *(f"{name} = {target}" for name, target in entries.items())]
        info = tmp_path / "site/star_synth-1.0.dist-info"
        info.mkdir(parents=True)
        (info / "METADATA").write_text("Metadata-Version: 2.1\nName: star-synth\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text("\n".join(lines))
        (info.parent / "star_synth.py").write_text(source)
        monkeypatch.syspath_prepend(info.parent)

    yield install
    sys.modules.pop("star_synth", None)


def test_the_example_learns_and_its_release_opens_without_it(install, clinic):
    install(code_block("python"))
    star = {"star": {"cells": 8}}
    release = synthflow.release(clinic.data, clinic.schema, 10, synthesizer=star, out=clinic.out)
    (clinic.data.parent / "site/star_synth.py").unlink()
    del sys.modules["star_synth"]
    table = synthflow.sample(release.folder)

    assert (release.manifest.synthesizer, release.manifest.settings) == ("star", {"cells": 8})
    tables.assert_valid(table, tables.COLUMNS)
    assert table["age"].corr(table["bmi"]) > 0.5


def test_the_example_passes_the_audit(install):
    def fit(data, schema, out):
        synthflow.fit(data, schema, 1, synthesizer="star", on_invalid="repair", out=out)

    install(code_block("python"))
    assert audit(fit, neighbours=["extreme values"]).largest_move == pytest.approx(1)


@pytest.mark.parametrize(
    ("source", "synthesizer", "message"),
    [
        (code_block("python"), "stra", "Did you mean 'star'"),
        (code_block("python"), {"star": {"cells": 1}}, "star: cells: .* from 2 to 64"),
        ("import a_missing_module", "star", "'star' .* fails to load: .*a_missing_module"),
        ("SYNTHESIZER = print", "star", "'star' .* is no `synthflow.plugin.Synthesizer`"),
    ],
    ids=["name", "setting", "import", "type"],
)
def test_faults_are_named_before_the_charge(install, source, synthesizer, message):
    install(source)
    with pytest.raises(synthflow.InputError, match=message):
        synthflow.fit(tables.frame(), tables.schema(), 1, synthesizer=synthesizer)
    assert synthflow.budget() == []


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("], oracle.rho)", "], 2 * oracle.rho)", "a budget that it does not have"),
        ("return Mixture(", "return (", "a model that cannot be stored"),
    ],
)
def test_a_plug_in_that_breaks_the_rules_leaves_no_model(install, tmp_path, right, wrong, message):
    install(code_block("python").replace(right, wrong))
    with pytest.raises(synthflow.RunError, match=message):
        synthflow.fit(tables.frame(), tables.schema(), 1, synthesizer="star", out=tmp_path / "out")
    assert not (tmp_path / "out").exists()
