"""A trained model's public card, and the confidential report of its tests."""

from base64 import b64encode
from typing import TYPE_CHECKING

from synthflow.public.accounting import most_true_positives
from synthflow.public.guarantee import Balance
from synthflow.public.predictors.assessment import Assessment
from synthflow.public.predictors.trained import ModelManifest
from synthflow.report.charts import Plot, Point, Scale
from synthflow.report.pages import render

if TYPE_CHECKING:
    from synthflow.public.predictors.predictor import Predictor

BOUND = "the most that ε allows"
LEAST_RATE = 0.1
"""In percent."""


def model_card(manifest: ModelManifest, predictor: "Predictor", balance: Balance) -> str:
    weights = sum(each.size for each in predictor.weights.values())
    return render(
        "model-card.html", manifest=manifest, predictor=predictor, balance=balance, weights=weights
    )


def assessment_report(manifest: ModelManifest, assessment: Assessment) -> str:
    return render(
        "assessment.html",
        manifest=manifest,
        assessment=assessment,
        curves=_attack_curves(manifest, assessment),
        most_true_positives=most_true_positives,
        png=lambda picture: f"data:image/png;base64,{b64encode(picture).decode()}",
    )


def _attack_curves(manifest: ModelManifest, assessment: Assessment) -> Plot | None:
    """True positives against false ones, both in percent."""
    lines = {
        name: [
            Point(100 * allowed, 100 * found.value, 100 * found.low, 100 * found.high)
            for allowed, found in attack.true_positives.items()
        ]
        for name, attack in assessment.membership.items()
    }
    if not lines:
        return None
    rates = [point.x for point in next(iter(lines.values()))]
    most = (100 * most_true_positives(x / 100, manifest.epsilon, manifest.delta) for x in rates)
    lines[BOUND] = [Point(x, y, y, y) for x, y in zip(rates, most, strict=True)]
    across = Scale.logarithmic(rates, LEAST_RATE / 10)
    return Plot.of(lines, across, Scale.logarithmic([LEAST_RATE, 100], LEAST_RATE))
