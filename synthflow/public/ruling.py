"""Making rows obey a schema's rules.

A synthesizer knows no rules. It models the *free* columns, in which a column that follows
others is its distance from them, as a discharge date becomes a length of stay. Any free rows
turn back into rows that obey.
"""

import numpy as np

from synthflow.public.arrays import Columns, Floats, Mask
from synthflow.public.schema import IntegerColumn, NumberColumn, NumericColumn, Schema
from synthflow.public.schema.columns import LARGEST_BOUND
from synthflow.public.schema.conditions import same
from synthflow.public.schema.rules import Demands, demands_of


class Ruling:
    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._demands = demands_of(schema.rules, schema.modelled)
        self._followers = {
            name: column
            for name, column in schema.modelled.items()
            if isinstance(column, NumericColumn)
            and name in self._demands
            and self._demands[name].earlier
        }

    @property
    def free_schema(self) -> Schema:
        distances = {name: self._distance_column(name) for name in self._followers}
        columns = self._schema.columns | distances
        return self._schema.model_copy(update={"columns": columns, "rules": ()})

    def mended(self, rows: Columns) -> Columns:
        """Real rows, in which a value that breaks a rule is moved to where the rule wants it.

        Like `freed`, it looks at each row alone, and so changes no sensitivity.
        """
        rows = dict(rows)
        for name, demands in self._demands.items():
            if demands.earlier:
                rows[name] = np.maximum(rows[name], self._floor(name, rows))
            for condition, value in demands.fixed:
                rows[name] = np.where(condition.holds(rows), value, rows[name])
        return rows

    def freed(self, rows: Columns) -> Columns:
        return rows | {
            name: self._distance_column(name).snap(rows[name] - self._floor(name, rows))
            for name in self._followers
        }

    def applied(self, free: Columns, rng: np.random.Generator) -> Columns:
        """Rows that obey, from synthetic free ones."""
        rows = dict(free)
        for name, demands in self._demands.items():
            rows[name] = _with_fixed_values(rows[name], demands, rows, rng)
            if column := self._followers.get(name):
                floor = self._floor(name, rows)
                # Rounding to significant digits can take a value back below its floor.
                rows[name] = np.maximum(column.snap(floor + rows[name]), floor)
        return rows

    def _floor(self, name: str, rows: Columns) -> Floats:
        """The latest of the columns that it follows; its own min where all of them are gaps."""
        latest = np.fmax.reduce([rows[each] for each in self._demands[name].earlier], dtype=float)
        return np.where(np.isnan(latest), self._followers[name].limits[0], latest)

    def _distance_column(self, name: str) -> IntegerColumn | NumberColumn:
        column = self._followers[name]
        chain = [self._schema.modelled[each] for each in (name, *self._demands[name].earlier)]
        lowest = min(each.min for each in chain if isinstance(each, NumericColumn))
        longest = min(column.max - lowest, LARGEST_BOUND)
        if column.places is not None:
            longest = round(longest, column.places)
        if isinstance(column, NumberColumn):
            return column.model_copy(update={"min": 0.0, "max": longest})
        return IntegerColumn(type="integer", min=0, max=longest, nullable=column.nullable)


def _with_fixed_values(
    values: Floats, demands: Demands, rows: Columns, rng: np.random.Generator
) -> Floats:
    """A row that must have a value trades with one that has it and need not.

    Overwriting alone would add to the value's share, which the model has right already.
    """
    values = values.copy()
    for value in np.unique([value for _, value in demands.fixed]):
        conditions = [each for each, fixed in demands.fixed if same(np.array(fixed), value)]
        must: Mask = np.logical_or.reduce([condition.holds(rows) for condition in conditions])
        has = same(values, value)
        takers, givers = (rng.permutation(np.flatnonzero(m)) for m in (must & ~has, has & ~must))
        trades = min(len(takers), len(givers))
        values[givers[:trades]] = values[takers[:trades]]
        values[takers] = value
    return values
