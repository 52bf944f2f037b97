"""Everything that a study can run, by name: synthesizers, baselines and the original tools."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeVar

from synthflow.confidential import masking
from synthflow.confidential.evaluation.seen import in_seen_terms
from synthflow.confidential.evaluation.yardstick import Yardstick
from synthflow.confidential.study import direct_queries, learning
from synthflow.confidential.study.originals import running
from synthflow.confidential.study.trial import Trial
from synthflow.confidential.synthesizers import registry
from synthflow.errors import InputError
from synthflow.public.arrays import Columns
from synthflow.public.job import DIRECT_QUERIES, DIRECT_REGRESSION, LEARNERS
from synthflow.public.models.model import draw
from synthflow.public.originals import ORIGINALS
from synthflow.public.schema import Schema
from synthflow.public.spec import Spec
from synthflow.public.studies.runs import Privacy, Scores
from synthflow.public.text import suggest
from synthflow.public.train_job import NON_PRIVATE

PRIVATE_LEARNERS = {name: name for name in LEARNERS} | {DIRECT_REGRESSION: "dpsgd"}
"""The learner behind each of these methods."""

Made = TypeVar("Made")


@dataclass(frozen=True)
class Method(Generic[Made]):
    settings: type[Spec]
    make: Callable[[Trial], Made]
    """The part that is timed. It makes a table, or answers, or predictions."""
    score: Callable[[Yardstick, Made], Scores]
    privacy: Privacy = "proved"
    aims_at_epsilon: bool = True
    gains_from_gpu: Callable[[Schema], bool] | None = None
    slow_imports: tuple[str, ...] = ()
    """Loaded before the clock starts."""


def find(name: str) -> Method[Any]:
    if name in _STUDY_ONLY:
        return _STUDY_ONLY[name]
    if name in PRIVATE_LEARNERS:
        return _learner(PRIVATE_LEARNERS[name])
    if name not in (known := registry.names()):
        cure = suggest(name, [*known, *_STUDY_ONLY, *PRIVATE_LEARNERS])
        raise InputError(f"There is no synthesizer '{name}'. {cure}")
    synthesizer = registry.find(name)
    return Method(
        synthesizer.settings,
        partial(_synthesize, synthesizer),
        Yardstick.score_table,
        gains_from_gpu=synthesizer.gains_from_gpu,
    )


def _learner(name: str) -> Method[Any]:
    from synthflow.confidential.learners import registry as learners

    slow_imports = (
        f"{learners.__package__}.{name}",
        "synthflow.confidential.federation.links",
        "synthflow.confidential.opacus_parts",
    )
    settings, make = learners.find(name).settings, partial(learning.learn, name)
    return Method(
        settings, make, learning.score, gains_from_gpu=lambda _: False, slow_imports=slow_imports
    )


def _synthesize(synthesizer: registry.Synthesizer[Any], trial: Trial) -> Columns:
    oracle = trial.oracle_as_in_a_release()
    sampler = synthesizer.fit(oracle.without_rules(), trial.settings, trial.device)
    rows = draw(sampler, oracle.schema, oracle.census.rows, oracle.rng)
    return in_seen_terms(rows, oracle.schema, trial.schema)


def _mask(trial: Trial) -> Columns:
    return masking.mask(trial.real_rows(), trial.schema, trial.settings, trial.epsilon, trial.delta)


_STUDY_ONLY: dict[str, Method[Any]] = {
    "masking": Method(masking.Settings, _mask, Yardstick.score_table, "claimed"),
    DIRECT_QUERIES: Method(direct_queries.Settings, direct_queries.answer, Yardstick.score_answers),
    NON_PRIVATE: Method(
        learning.NonPrivateSettings,
        learning.learn_without_privacy,
        learning.score,
        "absent",
        aims_at_epsilon=False,
    ),
    **{
        name: Method(each.settings, running.run, running.score, each.privacy, each.aims_at_epsilon)
        for name, each in ORIGINALS.items()
    },
}
