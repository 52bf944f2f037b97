"""The schema: what is publicly known of a table. Nothing in it comes from the rows."""

from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidatorFunctionWrapHandler, WrapValidator

from synthflow.public.accounting import Epsilon
from synthflow.public.documents import read_yaml
from synthflow.public.schema.columns import (
    BooleanColumn,
    CategoryColumn,
    Column,
    DateColumn,
    IdColumn,
    IntegerColumn,
    Label,
    LabelColumn,
    NumberColumn,
    NumericColumn,
    ValueColumn,
)
from synthflow.public.schema.rules import Rule, rule_problems
from synthflow.public.spec import Problem, Spec, type_of
from synthflow.public.text import fold_name

__all__ = [
    "BooleanColumn",
    "CategoryColumn",
    "Column",
    "DateColumn",
    "IdColumn",
    "IntegerColumn",
    "Label",
    "LabelColumn",
    "NumberColumn",
    "NumericColumn",
    "PatientUnit",
    "Schema",
    "SchemaSource",
    "Unit",
    "ValueColumn",
]

MOST_COLUMNS = 2000


class PatientUnit(Spec):
    """Protects all rows of a patient together."""

    patient: Label
    """The column that says whose row it is."""
    max_rows: int = Field(ge=1, le=100_000)
    """How many rows of one patient are used. The noise grows in step with it."""


def _one_kind_of_unit(unit: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    # Choosing the branch here gives one error where a union would give two.
    if isinstance(unit, Mapping | PatientUnit):
        return PatientUnit.model_validate(unit)
    if unit != "row":
        raise ValueError("should be `row` or `{patient: COLUMN, max_rows: 5}`.")
    return validate(unit)


Unit = Annotated[Literal["row"] | PatientUnit, WrapValidator(_one_kind_of_unit)]


class Schema(Spec):
    """What is publicly known of a table."""

    name: Label = Field(pattern=r"^\S(.{0,198}\S)?$")
    """The ledger account that pays for these patients' releases, as in `name: admissions`."""
    unit: Unit
    """Who is protected: `unit: {patient: COLUMN, max_rows: 5}`, or `unit: row` where nobody
    has two rows."""
    lifetime_epsilon: Epsilon = 10
    """The cap on all releases together. Only `synthflow budget set` raises it later."""
    columns: dict[Label, Column] = Field(max_length=MOST_COLUMNS)
    """Each column by name, as in `age: {type: integer, min: 0, max: 110}`. The types are id,
    integer, number, date, datetime, category and boolean."""
    rules: tuple[Rule, ...] = ()
    """What holds in every synthetic row, as in `{order: [admitted, discharged]}` or
    `{if: {smoker: false}, then: {pack_years: 0}}`."""

    @classmethod
    def conflicts(cls, content: Mapping[str, Any]) -> Iterator[Problem]:
        columns, unit = content.get("columns"), content.get("unit")
        if not isinstance(columns, Mapping):
            return
        patient = fold_name(str(unit.get("patient"))) if isinstance(unit, Mapping) else None
        is_id = {name: type_of(column) == "id" for name, column in columns.items()}
        spellings = Counter(fold_name(str(name)) for name in columns)
        if all(is_id.values()):
            yield ("columns",), "has nothing to synthesize. Add a column that is not an id."
        for name in columns:
            if not fold_name(str(name)):
                yield ("columns",), "has a column without a name. Name it as the table does."
            if fold_name(str(name)) == patient and not is_id[name]:
                yield ("columns", name), "names the patient, so it must have `type: id`."
            if spellings[fold_name(str(name))] > 1:
                yield ("columns", name), "differs from another only by case or spaces. Rename one."
        yield from rule_problems(content.get("rules"), columns)

    @classmethod
    def load(cls, source: "SchemaSource") -> Self:
        if isinstance(source, str | Path):
            return cls.parse(read_yaml(Path(source)), str(source))
        return cls.parse(source, "schema")

    @property
    def modelled(self) -> dict[str, ValueColumn]:
        """Every column but the ids."""
        return {name: c for name, c in self.columns.items() if not isinstance(c, IdColumn)}

    @property
    def open_columns(self) -> dict[str, ValueColumn]:
        """The columns whose labels, or one of whose bounds, are left to be found with noise."""
        return {name: column for name, column in self.modelled.items() if column.is_open}

    @property
    def patient(self) -> str | None:
        return self.unit.patient if isinstance(self.unit, PatientUnit) else None

    @property
    def max_rows(self) -> int:
        return self.unit.max_rows if isinstance(self.unit, PatientUnit) else 1


SchemaSource = Schema | Mapping[str, Any] | Path | str
