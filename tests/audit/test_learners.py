"""Every learner passes record and replay, on tables and on images, and planted leaks fail it."""

import zlib
from dataclasses import dataclass, field, replace

import numpy as np
import pytest
import torch
from PIL import Image

import synthflow
from synthflow.confidential.federation import admission, site, splitting
from synthflow.confidential.training.sealed import examples, stacks
from synthflow.public.predictors.encoders import Scattering
from tests import learning, tables
from tests.audit.replay import (
    LeakError,
    Tape,
    audit_table,
    extreme_patient,
    mechanism_types,
    require,
)

pytestmark = pytest.mark.usefixtures("inline_sites")

FEW = ["extreme values", "a new label"]


@dataclass
class SitesTape(Tape):
    """Costs add up over the dearest sites that a patient can be at, and no other's inputs move."""

    sites_per_patient: int = 1
    callers: list = field(default_factory=list)

    @property
    def rho(self):
        spent = dict.fromkeys([None, *self.callers], 0)
        for caller, (mechanism, _, _) in zip(self.callers, self.calls, strict=True):
            spent[caller] += mechanism.rho
        return spent.pop(None) + sum(sorted(spent.values())[-self.sites_per_patient :])

    def record(self, patch):
        super().record(patch)
        self._before_each_release(patch, lambda caller, _exact: self.callers.append(caller))

    def replay(self, patch):
        unplayed, moved = super().replay(patch), set()

        def note(caller, exact):
            if caller and unplayed and not np.array_equal(exact, unplayed[-1][1]):
                moved.add(caller)
            require(len(moved) <= self.sites_per_patient, "one patient moved too many sites")

        self._before_each_release(patch, note)
        return unplayed

    def _before_each_release(self, patch, note):
        answering, answer = [None], site.answer

        def answer_as(key, *question):
            answering.append(key)
            return answer(key, *question), answering.pop()

        def noting(release):
            return lambda self, exact: note(answering[-1], exact) or release(self, exact)

        patch.setattr(site, "answer", lambda *call: answer_as(*call)[0])
        for kind in mechanism_types():
            patch.setattr(kind, "release", noting(kind.release))


def audited(train, neighbours=FEW, max_rows=3, tape=None):
    """`train(data, schema, out)` gives a trained model, whose public part is compared."""

    def run(data, schema, out):
        train(data, schema, out.with_name("trained")).public.rename(out)

    table = tables.frame(600, max_rows + 1 if max_rows else 1).to_csv(index=False)
    patients = {name: extreme_patient(max_rows)[name] for name in neighbours}
    return audit_table(run, table, tables.schema(max_rows), patients, tape or SitesTape())


def learner(name, target="smoker", **settings):
    def train(data, schema, out):
        keys = {"target": target, "epsilon": 10, "on_invalid": "repair", "out": out}
        chosen = {name: learning.QUICK[name] | settings}
        return synthflow.train(data, schema=schema, learner=chosen, **keys)

    return train


@pytest.mark.parametrize("max_rows", [None, 3])
def test_dpsgd_with_every_neighbour(max_rows):
    tape = audited(learner("dpsgd"), extreme_patient(max_rows), max_rows)
    assert tape.largest_move == pytest.approx(1)


@pytest.mark.parametrize(
    "train",
    [
        learner("dpsgd", "cost", network="mlp", batch_size=20),
        learner("pate", "ward"),
        learner("federated"),
        learner("deepinsight"),
    ],
    ids=["regression", "pate", "federated", "deepinsight"],
)
def test_the_other_learners(train):
    assert audited(train).largest_move == pytest.approx(1)


def at_two_of_three_sites(data, schema, out):
    """The extra patient, X, is at two."""
    header, *lines = data.read_bytes().splitlines(keepends=True)
    sites = {name: data.with_name(f"{name}.csv") for name in "abc"}
    for place, file in enumerate(sites.values()):
        own = [
            line
            for line in lines
            if (place < 2 if line[:1] == b"X" else zlib.crc32(line.split(b",")[0]) % 3 == place)
        ]
        file.write_bytes(b"".join([header, *own]))
    keys = {"target": "smoker", "epsilon": 30, "sites": sites, "sites_per_patient": 2, "out": out}
    return synthflow.train(schema=schema, learner={"federated": {"steps": 3}}, **keys)


def test_sites_with_files_of_their_own():
    tape = audited(at_two_of_three_sites, tape=SitesTape(sites_per_patient=2))
    assert tape.largest_move == pytest.approx(1)


def audited_on_images(learner, classes=()):
    """Each line of the table stands for a file: its class, its patient and what it shows."""

    def run(data, _schema, out):
        folder = data.with_name("images")
        for number, line in enumerate(data.read_text().splitlines()[:0:-1]):
            label, patient, shown = line.split(",")
            file = folder / label / patient / f"{number:03}.png"
            file.parent.mkdir(parents=True, exist_ok=True)
            if shown == "broken":
                file.write_bytes(b"\x89PNG")
            else:
                pixels = (
                    np.eye(40) * 255
                    if shown == "odd"
                    else learning.stripes([label == "b"], number)[0]
                )
                Image.fromarray(pixels.astype(np.uint8)).save(file)
        keys = {"unit": {"patient": "id", "max_rows": 2}, "on_invalid": "repair", "epsilon": 30}
        keys |= {"classes": classes, "lifetime_epsilon": 1000}
        learning.train_on_images(folder, out.with_name("trained"), learner, **keys).public.rename(
            out
        )

    table = "\n".join(
        ["class,patient,shown", *(f"{'ab'[n % 2]},P{n // 6},bar" for n in range(150))]
    )
    neighbours = {
        "odd images": b"a,A,odd\n" * 3,
        "a new class": b"A,A,odd\n",
        "a broken image": b"a,A,broken\n",
    }
    return audit_table(run, table, None, neighbours, SitesTape())


@pytest.mark.parametrize(
    ("name", "settings"), [("dpsgd", {}), ("dpsgd", {"network": "cnn"}), ("pate", {})]
)
def test_images_whose_classes_are_found_with_noise(name, settings):
    tape = audited_on_images({name: learning.QUICK[name] | settings})
    assert tape.largest_move == pytest.approx(1)


def test_an_images_features_are_the_same_in_any_company():
    images = learning.stripes(np.arange(70) % 2)[:, None]
    together = Scattering().vectors(images, "cpu")
    for places in [7], [69, 0, 5], list(range(1, 70)):
        assert np.array_equal(Scattering().vectors(images[places], "cpu"), together[places])


def test_rows_that_are_clipped_one_by_one_are_caught(monkeypatch):
    clipped_sum = stacks.StackClipper._clipped_sum

    def by_row(clipper, rows, owners):
        return clipped_sum(clipper, rows, torch.arange(len(owners)))

    monkeypatch.setattr(stacks.StackClipper, "_clipped_sum", by_row)
    with pytest.raises(LeakError, match=r"SampledGaussian.* moved by"):
        audited(learner("dpsgd"))


def test_votes_that_are_priced_too_low_are_caught(monkeypatch):
    class_votes = examples.class_votes
    monkeypatch.setattr(
        examples, "class_votes", lambda *call: replace(class_votes(*call), sensitivity=1)
    )
    with pytest.raises(LeakError, match="moved by"):
        audited(learner("pate", "ward", teachers=150))


def test_sites_that_each_spend_the_whole_charge_are_caught(monkeypatch):
    largest_rho = admission.largest_rho
    monkeypatch.setattr(admission, "largest_rho", lambda *call: 2 * largest_rho(*call))
    with pytest.raises(LeakError, match=r"^spent ε"):
        audited(at_two_of_three_sites, tape=SitesTape(sites_per_patient=2))


def test_patients_that_are_dealt_in_turn_are_caught(monkeypatch):
    monkeypatch.setattr(splitting, "_site_of_rows", lambda table, *_: table.patients % 3)
    with pytest.raises(LeakError, match=r"moved (too many sites|by)"):
        audited(learner("federated"))
