"""The types of column. Whatever its type, a value is held as one number, and a gap as NaN."""

import math
from collections import Counter
from typing import Annotated, Literal

import numpy as np
from pydantic import BeforeValidator, Field, ValidationInfo, field_serializer, field_validator

from synthflow.public.arrays import Floats
from synthflow.public.schema import dates
from synthflow.public.spec import Spec
from synthflow.public.text import fold, suggest

LARGEST_BOUND = 10**15  # doubles hold every half-integer up to here
SIGNIFICANT_DIGITS = 7
MOST_LABELS = 100_000
BOOLEAN_WORDS = (("false", "f", "no", "n", "0"), ("true", "t", "yes", "y", "1"))


def _as_text(value: object) -> object:
    return str(value) if isinstance(value, int | float) else value


Label = Annotated[str, BeforeValidator(_as_text, json_schema_input_type=str | float | bool)]
_Bound = Annotated[float, Field(ge=-LARGEST_BOUND, le=LARGEST_BOUND)]


class IdColumn(Spec):
    """An identifier. It is never modelled; the output has fresh, meaningless values."""

    type: Literal["id"]


class _ValueColumn(Spec):
    nullable: bool = False
    """Whether a cell may be a gap: true or false."""
    missing: tuple[Label, ...] = ()
    """Further codes that mean a gap, as in `missing: [-99, "."]`."""


class _RangeColumn(_ValueColumn):
    min: _Bound = Field(default_factory=lambda: -math.inf, exclude_if=math.isinf)
    """The lowest value, from the codebook. Lower ones are raised to it. If it is left out, it is
    found with noise."""
    max: _Bound = Field(default_factory=lambda: math.inf, exclude_if=math.isinf)
    """The highest value, from the codebook. Higher ones are lowered to it. If it is left out, it
    is found with noise."""

    @field_validator("max")
    @classmethod
    def _not_below_min(cls, high: float, info: ValidationInfo) -> float:
        if high < info.data.get("min", high):
            raise ValueError("is below min. Swap them.")
        return high

    @property
    def is_open(self) -> bool:
        return math.isinf(self.max - self.min)

    @property
    def limits(self) -> tuple[float, float]:
        """The bounds; in place of one that is left out, the furthest that the type can hold."""
        return max(self.min, -LARGEST_BOUND), min(self.max, LARGEST_BOUND)

    @property
    def places(self) -> int | None:
        """Digits after the decimal mark; None where there may be any number."""
        return 0

    def snap(self, values: Floats) -> Floats:
        """The nearest values that the column can hold."""
        if self.places is not None:
            return np.clip(values.round(self.places), *self.limits) + 0.0  # no -0.0
        size = np.fmin(np.abs(values), self.max - self.min)
        magnitude = np.ceil(np.log10(size, where=size > 0, out=np.zeros_like(size)))
        scale = 10 ** np.clip(SIGNIFICANT_DIGITS - magnitude, 0, 22)
        return np.clip(np.rint(values * scale) / scale, *self.limits) + 0.0

    def show(self, value: float) -> str:
        return f"{value:,.12g}"

    def value_of(self, text: str) -> float:
        """The value that a rule or a condition names. A ValueError says what is wrong with it."""
        try:
            return float(text)
        except ValueError:
            raise ValueError("is not a number. Write it as 70.5, or a range as 18..65.") from None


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


class _Calendar(Spec):
    """A base of its own, so that `type` is validated before the bounds that are read by it."""

    type: Literal["date", "datetime"]


class DateColumn(_RangeColumn, _Calendar):
    """Days, or with `type: datetime` seconds, between two bounds such as 2015-01-01."""

    format: str | None = None
    """How the table spells them: a pattern such as "%d.%m.%Y", or `sas` or `excel` for their
    day numbers."""

    @field_validator("min", "max", mode="before", json_schema_input_type=str)
    @classmethod
    def _counted(cls, bound: object, info: ValidationInfo) -> float:
        seconds = dates.seconds_of(str(bound))
        if info.data.get("type") == "date":
            return seconds // dates.DAY
        ends_a_day = info.field_name == "max" and ":" not in str(bound)
        return seconds + (dates.DAY - 1) * ends_a_day

    @field_validator("format")
    @classmethod
    def _known(cls, date_format: str | None) -> str | None:
        if date_format is not None and date_format not in dates.SERIAL_EPOCHS:
            dates.pattern_of(date_format)
        return date_format

    @property
    def step(self) -> int:
        """The seconds from one value to the next."""
        return dates.DAY if self.type == "date" else 1

    @property
    def limits(self) -> tuple[float, float]:
        first, last = dates.FIRST_SECOND // self.step, dates.LAST_SECOND // self.step
        return max(self.min, first), min(self.max, last)

    @field_serializer("min", "max")
    def _spelled(self, bound: float) -> str | None:
        return None if math.isinf(bound) else self.show(bound)

    def show(self, value: float) -> str:
        moment = dates.moment_at(value * self.step)
        return str(moment.date() if self.type == "date" else moment)

    def value_of(self, text: str) -> float:
        return dates.seconds_of(text) // self.step


class _LabelColumn(_ValueColumn):
    @property
    def labels(self) -> tuple[str, ...]:
        return ("false", "true")

    @property
    def is_open(self) -> bool:
        return not self.labels

    def snap(self, codes: Floats) -> Floats:
        return np.clip(np.rint(codes), 0, len(self.labels) - 1)

    def show(self, code: float) -> str:
        return self.labels[int(code)]


class BooleanColumn(_LabelColumn):
    """True or false."""

    type: Literal["boolean"]

    def value_of(self, text: str) -> float:
        for code, words in enumerate(BOOLEAN_WORDS):
            if fold(text) in words:
                return code
        raise ValueError("is neither true nor false. Write one of them.")


class CategoryColumn(_LabelColumn):
    """One of a list of labels."""

    type: Literal["category"]
    values: tuple[Label, ...] = Field(
        default_factory=tuple, max_length=MOST_LABELS, exclude_if=lambda values: not values
    )
    """Every label that the codebook allows, as in `values: [A, B, ICU]`. If it is left out, the
    common labels are found with noise."""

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

    def value_of(self, text: str) -> float:
        if text in self.values:
            return self.values.index(text)
        cure = "The schema's `values` must list it."
        raise ValueError(f"is not one of its labels. {suggest(text, self.values, otherwise=cure)}")


NumericColumn = IntegerColumn | NumberColumn | DateColumn
LabelColumn = CategoryColumn | BooleanColumn
ValueColumn = NumericColumn | LabelColumn
Column = Annotated[IdColumn | ValueColumn, Field(discriminator="type")]
