"""Writing a release's report, and the index of an output folder."""

import math
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import jinja2

from synthflow.public.arrays import Columns
from synthflow.public.folders import new_file
from synthflow.public.guarantee import Balance
from synthflow.public.release import REPORT_FILE, Manifest, Release
from synthflow.public.scorecard import Scorecard
from synthflow.report import comparison


def write_report(
    folder: Path, manifest: Manifest, balance: Balance, scorecard: Scorecard, synthetic: Columns
) -> None:
    page = render(
        "release.html",
        manifest=manifest,
        balance=balance,
        best_guess=best_guess(manifest.epsilon, manifest.delta),
        charts=comparison.charts(scorecard, synthetic),
        repairs=comparison.repairs(scorecard),
        repair_floor=comparison.repair_floor(scorecard),
    )
    (folder / REPORT_FILE).write_text(page, encoding="utf-8")


def write_tiers_report(folder: Path, manifest: Manifest, balance: Balance) -> None:
    page = render(
        "tiers.html",
        manifest=manifest,
        balance=balance,
        best_guess=best_guess(manifest.epsilon, manifest.delta),
        releases=Release(folder, manifest).tiers,
    )
    (folder / REPORT_FILE).write_text(page, encoding="utf-8")


def write_index(out: Path, releases: Sequence[Release]) -> None:
    with new_file(out / "index.html") as staged:
        staged.write_text(render("index.html", releases=releases), encoding="utf-8")


def best_guess(epsilon: float, delta: float) -> int:
    """The most, in percent, that any attack guesses right whether one person took part."""
    return math.ceil(100 * min(1, 1 / (1 + math.exp(-epsilon)) + delta))


def render(template: str, **content: object) -> str:
    return _templates().get_template(template).render(content)


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("synthflow.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["grouped"] = "{:,}".format
    environment.filters["short"] = "{:g}".format
    environment.filters["rounded"] = _rounded
    environment.filters["utc"] = "{:%Y-%m-%d %H:%M} UTC".format
    return environment


def _rounded(figure: float | None) -> str:
    """To three digits, or to a whole number if that has more."""
    if figure is None:
        return "–"
    return f"{figure:,.0f}" if abs(figure) >= 99.95 else f"{figure:#.3g}"
