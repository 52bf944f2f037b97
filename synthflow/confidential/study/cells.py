"""Running one cell, in whichever process was given it."""

from importlib import import_module

from synthflow.confidential.gate import scrubbed
from synthflow.confidential.study import methods
from synthflow.confidential.study.trial import Trial
from synthflow.confidential.study.usage import measured
from synthflow.errors import SynthflowError
from synthflow.public.studies.runs import Run


def run_cell(trial: Trial) -> Run:
    """A failure is returned and never raised, since Dask and Prefect log what is raised."""
    try:
        return scrubbed(lambda: _run(trial))
    except SynthflowError as error:
        # Synthesizers word their errors for a release.
        return Run(cell=trial.cell, error=" ".join(error.args).replace(" The charge stands.", ""))


def _run(trial: Trial) -> Run:
    method = methods.find(trial.cell.synthesizer)
    for module in method.slow_imports:
        import_module(module)
    with measured() as making:
        made = method.make(trial)
    with measured() as scoring:
        scores = method.score(trial.yardstick, made)
    return Run(
        cell=trial.cell,
        scores=scores,
        device=trial.device,
        seconds=making.seconds,
        peak_mb=making.peak_mb,
        scoring_seconds=scoring.seconds,
    )
