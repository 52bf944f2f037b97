"""The index of an output folder: its releases, with budget and quality over time."""

import json
from collections.abc import Sequence
from pathlib import Path

from synthflow.public.folders import new_file
from synthflow.public.release import Release
from synthflow.public.verdict import Verdict
from synthflow.report.charts import Plot, Point, Scale, heights
from synthflow.report.pages import render

INDEX_FILES = ("index.html", "index.json")
BUDGET = "Lifetime budget used, %"
QUALITIES = {
    "counts": "Error of a typical column’s counts, % of rows",
    "associations": "Error of a typical correlation",
    "prediction": "Skill of a model on real rows, %",
}


def write_index(out: Path, releases: Sequence[Release]) -> None:
    """`releases` come newest first."""
    listing = {"releases": [_entry(release) for release in releases]}
    texts = (
        render("index.html", releases=releases, plots=_plots(releases[::-1])),
        json.dumps(listing, indent=1) + "\n",
    )
    for name, text in zip(INDEX_FILES, texts, strict=True):
        with new_file(out / name) as staged:
            staged.write_text(text, encoding="utf-8")


def _entry(release: Release) -> dict[str, object]:
    keys = {"id", "created", "account", "epsilon", "delta", "synthesizer", "rows"}
    return release.manifest.model_dump(mode="json", include=keys) | {
        "share_used": release.verdict.balance.share_used if release.verdict else None,
        "uses": [use.model_dump() for use in release.uses],
    }


def _plots(oldest_first: Sequence[Release]) -> dict[str, Plot]:
    """Releases are evenly spaced, so that a burst of them stays readable."""
    if len(oldest_first) < 2:
        return {}
    first, last = (oldest_first[end].manifest.created.date() for end in (0, -1))
    clock = "%H:%M" if first == last else "%b %d"
    x = Scale({i: f"{each.manifest.created:{clock}}" for i, each in enumerate(oldest_first)})
    points: dict[str, list[Point]] = {title: [] for title in (BUDGET, *QUALITIES.values())}
    for place, release in enumerate(oldest_first):
        for title, point in _points(place, release.verdict).items():
            points[title].append(point)
    return {
        title: Plot.of({title: line}, x, Scale.linear(heights({title: line})))
        for title, line in points.items()
        if line
    }


def _points(place: int, verdict: Verdict | None) -> dict[str, Point]:
    if verdict is None:
        return {}
    used = 100 * verdict.balance.share_used
    return {BUDGET: Point(place, used, used, used)} | {
        QUALITIES[use.key]: Point(place, found.value, found.low, found.high)
        for use in verdict.uses
        if (found := use.estimate)
    }
