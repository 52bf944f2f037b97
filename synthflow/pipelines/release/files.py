"""Filling a release's folder."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from synthflow.ledger.book import Receipt
from synthflow.pipelines.release.tier import Tier
from synthflow.public.arrays import chunks
from synthflow.public.datapackage import write_datapackage
from synthflow.public.guarantee import Balance, Charge
from synthflow.public.models.model import BATCH_ROWS
from synthflow.public.night import Night
from synthflow.public.release import CSV_FILE, PARQUET_FILE, Manifest
from synthflow.public.tables import as_arrow_batches, write_table
from synthflow.public.threads import on_threads
from synthflow.report.release import write_report, write_tiers_report
from synthflow.report.release.figures import Evidence


def write_release(folder: Path, tiers: Sequence[Tier], receipt: Receipt) -> Manifest:
    """One tier fills the folder. Several get a folder each, under a manifest of their total."""
    if len(tiers) == 1:
        return write_tier(folder, tiers[0], receipt.charge, receipt.balance)
    by_name = {f"epsilon-{tier.model.guarantee.epsilon:.15g}": tier for tier in tiers}
    parts = [
        write_tier(folder / name, tier, receipt.charge, receipt.balance)
        for name, tier in by_name.items()
    ]
    total = {
        "epsilon": receipt.charge.epsilon,
        "tiers": tuple(by_name),
        "candidates": (),
        "warnings": tuple(warning for part in parts for warning in part.warnings),
    }
    manifest = parts[-1].model_copy(update=total)
    write_tiers_report(folder, manifest, receipt.balance)
    manifest.write_into(folder)
    return manifest


def write_tier(
    folder: Path, tier: Tier, charge: Charge, balance: Balance, night: Night | None = None
) -> Manifest:
    tier, model = tier.in_full(), tier.model
    created, suffix = (night.closed, f"-{night.number}") if night else (charge.time, "")
    manifest = Manifest(
        id=f"{created:%Y%m%dT%H%M%SZ}-{charge.id[:8]}{suffix}",
        created=created,
        account=model.schema.name,
        charge_id=charge.id,
        epsilon=model.guarantee.epsilon,
        delta=model.guarantee.delta,
        unit=model.schema.unit,
        synthesizer=model.synthesizer,
        settings=model.settings,
        device=model.device,
        rows=model.rows,
        warnings=(*model.warnings, *tier.warnings),
        candidates=tier.standings,
        night=night,
    )
    folder.mkdir(exist_ok=True)
    list(on_threads(partial(_write_rows, tier), [folder / CSV_FILE, folder / PARQUET_FILE]))
    model.write_into(folder / "model")
    write_datapackage(folder, model.schema, manifest)
    evidence = Evidence(model.schema, tier.synthetic, tier.scorecard, tier.standings, tier.spending)
    write_report(folder, manifest, balance, evidence)
    manifest.write_into(folder)
    return manifest


def _write_rows(tier: Tier, path: Path) -> None:
    write_table(as_arrow_batches(tier.model.schema, chunks(tier.synthetic, BATCH_ROWS)), path)
