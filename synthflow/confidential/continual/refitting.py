"""From a night's running totals to its model, table and scorecard. No row is read here."""

from dataclasses import dataclass

from synthflow.confidential.continual.nights import trees_rho
from synthflow.confidential.continual.questions import CHOOSING_SHARE
from synthflow.confidential.continual.running import RecallingOracle
from synthflow.confidential.continual.state import State
from synthflow.confidential.data.table import Table
from synthflow.confidential.gate import refuse_broken
from synthflow.confidential.mechanisms.tree import Tree
from synthflow.confidential.scoring import spending_shares
from synthflow.confidential.synthesizers.candidates import Candidate
from synthflow.confidential.synthesizers.mosaic.fitting import Settings, refit
from synthflow.public.arrays import Columns
from synthflow.public.guarantee import Guarantee
from synthflow.public.models.model import Model, draw
from synthflow.public.scorecard import Scorecard, centred_on


@dataclass(frozen=True)
class Refitted:
    model: Model
    synthetic: Columns
    scorecard: Scorecard
    spending: dict[str, float]
    inflation: float
    """Its noise, over that of a single release at the horizon's ε."""


def refitted(state: State, mosaic: Candidate) -> Refitted:
    assert isinstance(mosaic.settings, Settings), "only mosaic is continual"
    terms, schema, design = state.terms, state.terms.schema, state.questions.design
    oracle = RecallingOracle(Table.empty(schema), trees_rho(terms), terms.horizon, state.trees)
    refuse_broken(oracle.census)
    guarantee = Guarantee(epsilon=terms.epsilon, delta=terms.delta, charge_id=state.charge.id)
    spending = {"choices": CHOOSING_SHARE} | spending_shares(oracle, None, guarantee)
    spending["census"] -= CHOOSING_SHARE
    answers, scorecard = state.questions.ask(oracle)
    model = Model(
        schema=schema,
        rows=oracle.census.rows,
        synthesizer=mosaic.name,
        settings=mosaic.chosen_settings,
        device=mosaic.device,
        guarantee=guarantee,
        sampler=refit(oracle.without_rules(), design, answers, mosaic.settings, mosaic.device),
    )
    synthetic = draw(model.sampler, schema, model.rows, oracle.rng)
    scorecard = centred_on(synthetic, scorecard, schema)
    return Refitted(model, synthetic, scorecard, spending, _inflation(state.trees[0]))


def _inflation(tree: Tree) -> float:
    return tree.sigma / tree.gaussian.sigma * (tree.levels / (1 - CHOOSING_SHARE)) ** 0.5
