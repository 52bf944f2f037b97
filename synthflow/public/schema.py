"""The schema: what is publicly known of a table. Nothing in it comes from the rows."""

from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import (
    BeforeValidator,
    Field,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    field_validator,
)

from synthflow.public.accounting import Epsilon
from synthflow.public.arrays import Floats
from synthflow.public.spec import Problem, Spec, read_yaml, type_of
from synthflow.public.text import fold_name

LARGEST_BOUND = 10**15  # doubles hold every half-integer up to here
SIGNIFICANT_DIGITS = 7


def _as_text(value: object) -> object:
    return str(value) if isinstance(value, int | float) else value


Label = Annotated[str, BeforeValidator(_as_text, json_schema_input_type=str | float | bool)]


class IdColumn(Spec):
    """An identifier. It is never modelled; the output has fresh, meaningless values."""

    type: Literal["id"]


class _ValueColumn(Spec):
    nullable: bool = False
    """Whether a cell may be a gap: true or false."""
    missing: tuple[Label, ...] = ()
    """Further codes that mean a gap, as in `missing: [-99, "."]`."""


class _RangeColumn(_ValueColumn):
    min: float = Field(ge=-LARGEST_BOUND, le=LARGEST_BOUND)
    """The lowest value, from the codebook. Lower ones are raised to it."""
    max: float = Field(ge=-LARGEST_BOUND, le=LARGEST_BOUND)
    """The highest value, from the codebook. Higher ones are lowered to it."""

    @field_validator("max")
    @classmethod
    def _not_below_min(cls, high: float, info: ValidationInfo) -> float:
        if high < info.data.get("min", high):
            raise ValueError("is below min. Swap them.")
        return high

    @property
    def places(self) -> int | None:
        """Digits after the decimal mark; None where there may be any number."""
        return 0

    def snap(self, values: Floats) -> Floats:
        """The nearest values that the column can hold."""
        if self.places is not None:
            return np.clip(values.round(self.places), self.min, self.max) + 0.0  # no -0.0
        size = np.fmin(np.abs(values), self.max - self.min)
        magnitude = np.ceil(np.log10(size, where=size > 0, out=np.zeros_like(size)))
        scale = 10 ** np.clip(SIGNIFICANT_DIGITS - magnitude, 0, 22)
        return np.clip(np.rint(values * scale) / scale, self.min, self.max) + 0.0


class IntegerColumn(_RangeColumn):
    """Whole numbers between two bounds."""

    type: Literal["integer"]

    @field_validator("min", "max")
    @classmethod
    def _whole(cls, bound: float) -> float:
        if not bound.is_integer():
            raise ValueError("is not a whole number. Round it, or use `type: number`.")
        return bound


class NumberColumn(_RangeColumn):
    """Real numbers between two bounds."""

    type: Literal["number"]
    decimals: int | None = Field(None, ge=0, le=12)
    """Digits after the decimal mark in the output."""

    @field_validator("decimals")
    @classmethod
    def _fits_bounds(cls, decimals: int | None, info: ValidationInfo) -> int | None:
        bounds = [info.data.get(key, 0) for key in ("min", "max")]
        if decimals is not None and any(round(bound, decimals) != bound for bound in bounds):
            raise ValueError("is fewer than min or max has. Round the bounds.")
        return decimals

    @property
    def places(self) -> int | None:
        return self.decimals


class _LabelColumn(_ValueColumn):
    @property
    def labels(self) -> tuple[str, ...]:
        return ("false", "true")

    def snap(self, codes: Floats) -> Floats:
        return np.clip(np.rint(codes), 0, len(self.labels) - 1)


class BooleanColumn(_LabelColumn):
    """True or false."""

    type: Literal["boolean"]


class CategoryColumn(_LabelColumn):
    """One of a list of labels."""

    type: Literal["category"]
    values: tuple[Label, ...]
    """Every label that the codebook allows, as in `values: [A, B, ICU]`."""

    @field_validator("values")
    @classmethod
    def _distinct(cls, values: tuple[str, ...]) -> tuple[str, ...]:
        stripped = Counter(value.strip() for value in values)
        if not values:
            raise ValueError("is empty. List the labels that the codebook allows.")
        if "" in stripped:
            raise ValueError("holds an empty label. Remove it and set `nullable: true`.")
        if any("\n" in value or "\r" in value for value in values):
            raise ValueError("holds a line break. Write a space, which matches one in the table.")
        if twice := [value for value, count in stripped.items() if count > 1]:
            raise ValueError(f"lists {', '.join(twice)} more than once. Keep one of each.")
        return values

    @property
    def labels(self) -> tuple[str, ...]:
        return self.values


NumericColumn = IntegerColumn | NumberColumn
LabelColumn = CategoryColumn | BooleanColumn
ValueColumn = NumericColumn | LabelColumn
Column = Annotated[IdColumn | ValueColumn, Field(discriminator="type")]


class PatientUnit(Spec):
    """Protects all rows of a patient together."""

    patient: Label
    """The column that says whose row it is."""
    max_rows: int = Field(ge=1, le=100_000)
    """How many rows of one patient are used. The noise grows in step with it."""


class Schema(Spec):
    """What is publicly known of a table."""

    name: Label = Field(pattern=r"^\S(.{0,198}\S)?$")
    """The ledger account that pays for these patients' releases, as in `name: admissions`."""
    unit: Literal["row"] | PatientUnit
    """Who is protected: `unit: {patient: COLUMN, max_rows: 5}`, or `unit: row` where nobody
    has two rows."""
    lifetime_epsilon: Epsilon = 10
    """The cap on all releases together. Only `synthflow budget set` raises it later."""
    columns: dict[Label, Column]
    """Each column by name, as in `age: {type: integer, min: 0, max: 110}`. The types are id,
    integer, number, category and boolean."""

    @field_validator("unit", mode="wrap")
    @classmethod
    def _one_kind_of_unit(cls, unit: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        # Choosing the branch here gives one error where a union would give two.
        if isinstance(unit, Mapping | PatientUnit):
            return PatientUnit.model_validate(unit)
        if unit != "row":
            raise ValueError("should be `row` or `{patient: COLUMN, max_rows: 5}`.")
        return validate(unit)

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
    def patient(self) -> str | None:
        return self.unit.patient if isinstance(self.unit, PatientUnit) else None

    @property
    def max_rows(self) -> int:
        return self.unit.max_rows if isinstance(self.unit, PatientUnit) else 1


SchemaSource = Schema | Mapping[str, Any] | Path | str
