"""Rules as a schema states them, and what they ask of each column."""

import itertools
import math
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, TypeAdapter, ValidationError

from synthflow.public.schema.columns import Column, IdColumn, Label, NumericColumn, ValueColumn
from synthflow.public.schema.conditions import Condition, allowed_value, column_named
from synthflow.public.spec import Problem, Spec


def _listed(choices: object) -> object:
    return choices if isinstance(choices, list | tuple) else [choices]


_Choices = Annotated[
    tuple[Label | None, ...],
    Field(min_length=1),
    BeforeValidator(_listed, json_schema_input_type=Label | list[Label | None] | None),
]


class Order(Spec):
    """Each of these columns is at most the next, gaps aside."""

    order: tuple[Label, ...]
    """Columns from the earliest to the latest, as in `order: [admitted, discharged]`."""

    def among(self, names: Container[str]) -> Self | None:
        """What is left of the rule in a table that has only these columns."""
        order = tuple(name for name in self.order if name in names)
        return self.model_copy(update={"order": order}) if len(order) > 1 else None


class Conditional(Spec):
    """Where a condition holds, some columns have fixed values."""

    when: dict[Label, _Choices] = Field(alias="if", min_length=1)
    """For each column a value, a range such as 18..65, null, or a list of values, as in
    `if: {smoker: false}`."""
    then: dict[Label, Label | None] = Field(min_length=1)
    """For each column its value, or null for a gap, as in `then: {pack_years: 0}`."""

    def among(self, names: Container[str]) -> Self | None:
        then = {name: value for name, value in self.then.items() if name in names}
        is_left = then and all(name in names for name in self.when)
        return self.model_copy(update={"then": then}) if is_left else None


def _one_kind_of_rule(rule: Any) -> Any:
    # Choosing the branch here gives one error where a union would give two.
    if isinstance(rule, Order | Conditional):
        return rule
    is_conditional = isinstance(rule, Mapping) and ("if" in rule or "then" in rule)
    return (Conditional if is_conditional else Order).model_validate(rule)


Rule = Annotated[Order | Conditional, BeforeValidator(_one_kind_of_rule)]


@dataclass
class Demands:
    """All that the rules ask of one column."""

    earlier: set[str] = field(default_factory=set)
    """The columns that it may not fall below."""
    fixed: list[tuple[Condition, float]] = field(default_factory=list)
    """Its value where a condition holds."""

    @property
    def sources(self) -> set[str]:
        return self.earlier.union(*(condition.spans for condition, _ in self.fixed))


def demands_of(rules: Sequence[Rule], columns: Mapping[str, ValueColumn]) -> dict[str, Demands]:
    """By column, each after all that it depends on. A ValueError says why rules cannot hold."""
    demands = {name: Demands() for name in columns}
    for rule in rules:
        if isinstance(rule, Order):
            _check_order(rule.order, columns)
            for earlier, later in itertools.pairwise(rule.order):
                demands[later].earlier.add(earlier)
            continue
        condition = Condition.parse(rule.when, columns)
        for name, spelled in rule.then.items():
            value = allowed_value(name, column_named(name, columns), spelled)
            demands[name].fixed.append((condition, value))
    ruled = {name: demands[name] for name in _in_sequence(demands) if demands[name].sources}
    for name, each in ruled.items():
        # A gap in the middle of a chain must not free its ends.
        each.earlier = each.earlier.union(*(demands[other].earlier for other in each.earlier))
        _check_agreement(name, each)
    return ruled


def rule_problems(raw_rules: object, raw_columns: object) -> Iterator[Problem]:
    """What keeps rules from holding, where they and the columns are valid by themselves."""
    if not raw_rules:
        return
    try:
        rules = TypeAdapter(tuple[Rule, ...]).validate_python(raw_rules)
        listed = TypeAdapter(dict[Label, Column]).validate_python(raw_columns)
    except ValidationError:
        return
    columns = {name: c for name, c in listed.items() if not isinstance(c, IdColumn)}
    alone = [problem for rule in rules for problem in _problems([rule], columns)]
    yield from alone or _problems(rules, columns)


def _problems(rules: Sequence[Rule], columns: Mapping[str, ValueColumn]) -> Iterator[Problem]:
    try:
        demands_of(rules, columns)
    except ValueError as error:
        yield ("rules",), str(error)


def _check_order(names: Sequence[str], columns: Mapping[str, ValueColumn]) -> None:
    if len(names) < 2:
        raise ValueError("`order` needs two columns or more. Add one, or remove the rule.")
    for first, second in itertools.pairwise(names):
        earlier, later = column_named(first, columns), column_named(second, columns)
        if not (isinstance(earlier, NumericColumn) and isinstance(later, NumericColumn)):
            raise ValueError(f"'{first}' and '{second}' have no order. Name numbers or dates.")
        if (earlier.type, earlier.places) != (later.type, later.places):
            raise ValueError(
                f"'{first}' and '{second}' are in order, so give them one type and `decimals`."
            )
        if earlier.max > later.max:
            raise ValueError(
                f"'{second}' must be able to follow any '{first}'. Give '{first}' a max that is "
                f"no higher than that of '{second}'."
            )


def _in_sequence(demands: Mapping[str, Demands]) -> list[str]:
    sorter = TopologicalSorter({name: sorted(each.sources) for name, each in demands.items()})
    try:
        return list(sorter.static_order())
    except CycleError as error:
        circle = " to ".join(f"'{name}'" for name in error.args[1])
        raise ValueError(f"they lead in a circle, from {circle}. Remove one.") from None


def _check_agreement(name: str, demands: Demands) -> None:
    if demands.earlier and not all(math.isnan(value) for _, value in demands.fixed):
        raise ValueError(f"'{name}' follows another column, so `then` can only make it null.")
    for (one, value), (other, rival) in itertools.combinations(demands.fixed, 2):
        agree = value == rival or (math.isnan(value) and math.isnan(rival))
        if not (agree or one.excludes(other)):
            raise ValueError(
                f"two of them can give '{name}' different values in one row. Make their "
                "conditions exclude each other."
            )
