"""The Python API. Each function mirrors a command, and imports only what that command needs."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, overload

from synthflow.errors import InputError
from synthflow.public.job import Device, Job, OnInvalid, Recipe, StudyRecipe, given
from synthflow.public.models.model import Model as Model
from synthflow.public.models.model import load as load
from synthflow.public.predictors.trained import Trained as Trained
from synthflow.public.release import Release as Release
from synthflow.public.schema import Schema as Schema
from synthflow.public.schema import SchemaSource
from synthflow.public.studies.folder import Study as Study
from synthflow.public.train_job import TrainJob, trains

if TYPE_CHECKING:
    import pandas as pd

    from synthflow.confidential.check import Findings
    from synthflow.confidential.gate import Data
    from synthflow.pipelines.release.verification import Verified
    from synthflow.public.guarantee import Balance
    from synthflow.public.studies.runs import Listed

SynthesizerChoice = str | Mapping[str, Mapping[str, Any]]
"""A name, or a name with settings, as in a job file."""

_NO_JOB = "A table needs a schema, an epsilon and an out folder. Or give a job file."


def fit(
    data: Data,
    schema: SchemaSource,
    epsilon: float,
    *,
    delta: float | None = None,
    synthesizer: SynthesizerChoice | None = None,
    device: Device | None = None,
    on_invalid: OnInvalid | None = None,
    scheduler: str | None = None,
    out: Path | str | None = None,
) -> Model:
    """Charge the ledger and fit a private model to a DataFrame, a file or a query's result.

    With `out`, the model is also stored there; the folder is tested before the charge.
    """
    from synthflow.pipelines.fit import fit

    options = _options(epsilon, delta, synthesizer, device, on_invalid)
    options |= given({"scheduler": scheduler})
    return fit(data, Schema.load(schema), Recipe.parse(options), Path(out) if out else None)


def sample(
    model: Path | str,
    rows: int | None = None,
    *,
    seed: int | None = None,
    where: Mapping[str, object] | None = None,
) -> pd.DataFrame:
    """Draw rows from a stored model or release, as `Model.sample` does. It costs no budget."""
    return load(model).sample(rows, seed=seed, where=where)


def release(
    job_or_data: Data,
    schema: SchemaSource | None = None,
    epsilon: float | Sequence[float] | None = None,
    *,
    out: Path | str | None = None,
    delta: float | None = None,
    synthesizer: SynthesizerChoice | Sequence[SynthesizerChoice] | None = None,
    target: str | None = None,
    device: Device | None = None,
    on_invalid: OnInvalid | None = None,
    scheduler: str | None = None,
) -> Release:
    """Charge the ledger and write a release: table, model, report and manifest.

    Give a job file, whose keys the other arguments replace, or a table with `schema`, `epsilon`
    and `out`.
    """
    from synthflow.pipelines.release import release, release_job

    options = _options(epsilon, delta, synthesizer, device, on_invalid)
    options |= given({"target": target, "scheduler": scheduler})
    if job := _job(job_or_data, out, options):
        return release_job(job, Schema.load(schema or job.schema_file))
    if schema is None or epsilon is None or out is None:
        raise InputError(_NO_JOB)
    return release(job_or_data, Schema.load(schema), Recipe.parse(options), Path(out))


@overload
def study(job_or_data: Data, *, dry_run: Literal[True], **keys: Any) -> list[Listed]: ...
@overload
def study(job_or_data: Data, *, dry_run: Literal[False] = False, **keys: Any) -> Study: ...
def study(job_or_data: Data, *, dry_run: bool = False, **keys: Any) -> Study | list[Listed]:
    """Score a grid of synthesizers, ε and sizes against real rows. Confidential, and uncharged.

    Give a job file, whose keys `keys` replace, or a table with at least `schema`, `epsilon` and
    `out`. `holdout` may be a DataFrame too. A dry run checks everything and lists the cells.
    With a `learner`, as in a job for `train`, it compares learners.
    """
    from synthflow.confidential.gate import Reading
    from synthflow.pipelines import study as pipeline

    run = pipeline.dry_run if dry_run else pipeline.study
    if "learner" in keys or (_is_job_file(job_or_data) and trains(str(job_or_data))):
        return run(
            *pipeline.of_learners(*_train_job(job_or_data, keys), beside=not keys.get("out"))
        )
    schema, out, holdout = (keys.pop(key, None) for key in ("schema", "out", "holdout"))
    if job := _job(job_or_data, out, keys):
        holdout = job.holdout if holdout is None else holdout
        schema = Schema.load(schema or job.schema_file)
        reading = Reading(job.data, "repair" if job.schedule else job.on_invalid)
        folder = job.study_out if job.schedule and not out else job.out
        return run(reading, holdout, schema, job, folder)
    if schema is None or out is None:
        raise InputError(_NO_JOB)
    recipe, schema = StudyRecipe.parse(given(keys)), Schema.load(schema)
    return run(Reading(job_or_data, recipe.on_invalid), holdout, schema, recipe, Path(out))


def train(job_or_data: Data | None = None, **keys: Any) -> Trained:
    """Charge the ledger and train a private classifier or regressor.

    Give a job file, whose keys `keys` replace; or a table with at least `schema`, `target`,
    `learner`, `epsilon` and `out`; or those keys alone. `holdout` may be a DataFrame too.
    """
    from synthflow.pipelines.train import train

    return train(*_train_job(job_or_data, keys))


def predict(
    model: Trained | Path | str,
    data: Data,
    *,
    out: Path | str | None = None,
    on_invalid: OnInvalid = "stop",
) -> pd.DataFrame:
    """A trained model's prediction for each row or image, in their order. It costs no budget."""
    from synthflow.pipelines.predict import predict
    from synthflow.public.tables import to_pandas

    folder = model.folder if isinstance(model, Trained) else Path(model)
    return to_pandas(predict(folder, data, on_invalid, Path(out) if out else None))


def evaluate(
    real: Data,
    synthetic: Data | list[Data],
    schema: SchemaSource,
    *,
    out: Path | str,
    holdout: Data | None = None,
    target: str | None = None,
    on_invalid: OnInvalid = "stop",
) -> Study:
    """Score a synthetic table from any tool, or a list of repeats. Confidential, and uncharged."""
    from synthflow.confidential.gate import Reading
    from synthflow.pipelines.evaluate import evaluate

    tables = synthetic if isinstance(synthetic, list) else [synthetic]
    reading = Reading(real, on_invalid)
    return evaluate(reading, tables, holdout, Schema.load(schema), target, Path(out))


def check(
    job_or_data: Data,
    schema: SchemaSource | None = None,
    *,
    epsilon: float | None = None,
    delta: float | None = None,
    out: Path | str | None = None,
    on_invalid: OnInvalid | None = None,
) -> Findings:
    """Show how the table is read, and whether it suits the ε. Confidential, and uncharged."""
    from synthflow.confidential.check import check

    options, clean = _options(epsilon, delta, None, None, on_invalid), Path(out) if out else None
    if job := _job(job_or_data, None, options):
        return check(job.data, Schema.load(schema or job.schema_file), job, clean)
    if schema is None:
        raise InputError("A table needs a schema. Or give a job file.")
    return check(job_or_data, Schema.load(schema), Recipe.parse({"epsilon": 1} | options), clean)


def draft_schema(job_or_data: Data) -> str:
    """YAML for a curator to complete: each column's name, and a guess at its type. Uncharged."""
    from synthflow.confidential.drafting import draft_schema

    job = _job(job_or_data, None, {})
    return draft_schema(job.data if job else job_or_data).as_yaml()


def import_schema(file: Path | str, table: str | None = None) -> str:
    """YAML for a curator to complete, from SDV, SmartNoise, Frictionless or REDCap."""
    from synthflow.public.drafts.importing import import_schema

    return import_schema(Path(file), table)


@overload
def budget() -> list[Balance]: ...
@overload
def budget(name: str) -> Balance: ...
def budget(name: str | None = None) -> list[Balance] | Balance:
    """The ledger's accounts, or the one with this name."""
    from synthflow.ledger.book import balances

    return balances() if name is None else balances(name)[0]


def set_budget(name: str, epsilon: float) -> Balance:
    """Change an account's lifetime ε. Raising it weakens the guarantee for its patients."""
    from synthflow.ledger.book import set_cap

    return set_cap(name, epsilon)


def export_ledger() -> dict[str, Any]:
    """Every account, charge and decision, for an auditor. It holds nothing of any patient."""
    from synthflow.ledger.copies import export

    return export()


def back_up_ledger(file: Path | str) -> None:
    """Copy the ledger, wherever it is, to a new SQLite file."""
    from synthflow.ledger.copies import back_up

    back_up(Path(file))


def restore_ledger(file: Path | str) -> None:
    """Fill an empty ledger from a backup."""
    from synthflow.ledger.copies import restore

    restore(Path(file))


def opt_out(account: str, patients: Path | Iterable[str | int]) -> None:
    """Leave patients out of the account's later runs. Give their ids, or a file's `Path`."""
    from synthflow.ledger import opt_outs

    if isinstance(patients, str):
        raise InputError("Give a list of ids, or the `Path` of a file of them.")
    ids = opt_outs.listed_in(patients) if isinstance(patients, Path) else map(str, patients)
    opt_outs.add(account, ids)


def approve(release: Path | str) -> Release:
    """Publish a release that was held."""
    from synthflow.pipelines.release.curation import approve

    return approve(Path(release))


def withdraw(release: Path | str) -> Release:
    """Take a release out of `latest` and the index. Its charge stands."""
    from synthflow.pipelines.release.curation import withdraw

    return withdraw(Path(release))


def verify(release: Path | str) -> Verified:
    """Check a release's files, and its charge if the ledger is at hand. A fault is a RunError."""
    from synthflow.pipelines.release.verification import verify

    return verify(Path(release))


def serve(*jobs: Path | str, port: int = 4200) -> None:
    """Serve job files as Prefect deployments, until the process is told to stop."""
    from synthflow.flows.serve import serve

    serve([Path(job) for job in jobs], port)


def demo(folder: Path | str = "synthflow-demo") -> Release:
    """Release the RAND Health Insurance Experiment through Prefect, with its files in `folder`."""
    from synthflow.flows.release import release_flow
    from synthflow.flows.server import prefect_server
    from synthflow.pipelines.demo import lay_out

    job = lay_out(Path(folder).resolve())
    with prefect_server():
        return Release.open(release_flow(str(job)))


def _job(job_or_data: Data, out: Path | str | None, options: Mapping[str, Any]) -> Job | None:
    if not _is_job_file(job_or_data):
        return None
    if trains(str(job_or_data)):
        raise InputError(f"{job_or_data} has a `learner`. Give it to `synthflow train` or `study`.")
    return Job.load(str(job_or_data), out=Path(out) if out else None, **options)


def _train_job(
    job_or_data: Data | None, keys: Mapping[str, Any]
) -> tuple[TrainJob, Data | None, SchemaSource | None, Data | None]:
    """The job, and the table, schema and holdout that replace its own."""
    keys = given(keys)
    data, schema, holdout = (keys.pop(key, None) for key in ("data", "schema", "holdout"))
    if _is_job_file(job_or_data):
        return TrainJob.load(str(job_or_data), **keys), data, schema, holdout
    return TrainJob.parse(keys), data if job_or_data is None else job_or_data, schema, holdout


def _is_job_file(job_or_data: Data | None) -> bool:
    is_path = isinstance(job_or_data, Path | str)
    return is_path and str(job_or_data).lower().endswith((".yaml", ".yml"))


def _options(
    epsilon: object, delta: object, synthesizers: object, device: object, on_invalid: object
) -> dict[str, Any]:
    return given(
        {
            "epsilon": epsilon,
            "delta": delta,
            "synthesizers": synthesizers,
            "device": device,
            "on_invalid": on_invalid,
        }
    )
