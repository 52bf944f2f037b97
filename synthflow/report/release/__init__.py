"""A release's report: a page, and the same figures as JSON."""

from pathlib import Path

from synthflow.public.guarantee import Balance
from synthflow.public.release import REPORT_FILE, Manifest, Release
from synthflow.public.verdict import FIGURES_FILE, Verdict
from synthflow.report.pages import render
from synthflow.report.release.figures import Evidence, work_out


def write_report(folder: Path, manifest: Manifest, balance: Balance, evidence: Evidence) -> None:
    figures = work_out(evidence, balance)
    page = render("release.html", manifest=manifest, schema=evidence.schema, **dict(figures))
    _write(folder, page, figures)


def write_tiers_report(folder: Path, manifest: Manifest, balance: Balance) -> None:
    """Its uses are those of the last tier, as its manifest's synthesizer is."""
    tiers = Release(folder, manifest).tiers
    page = render("tiers.html", manifest=manifest, balance=balance, releases=tiers)
    _write(folder, page, Verdict(balance=balance, uses=tiers[-1].uses))


def _write(folder: Path, page: str, figures: Verdict) -> None:
    (folder / REPORT_FILE).write_text(page, encoding="utf-8")
    (folder / FIGURES_FILE).write_text(figures.model_dump_json(indent=1) + "\n", encoding="utf-8")
