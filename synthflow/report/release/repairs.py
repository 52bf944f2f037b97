"""The columns with more repaired or clamped cells than noise could explain."""

from synthflow.public.estimates import SURE_SIGMAS
from synthflow.public.guarantee import Record
from synthflow.public.scorecard import Scorecard


class Repair(Record):
    column: str
    invalid: int | None
    """None where noise alone could explain the count."""
    clamped: int | None


class Repairs(Record):
    floor: int
    columns: tuple[Repair, ...]


def find_repairs(scorecard: Scorecard) -> Repairs:
    floor = max(round(SURE_SIGMAS * scorecard.repairs_sigma), 1)
    found = []
    for axis, counts in zip(scorecard.counts.axes, scorecard.repairs, strict=True):
        invalid, clamped = (round(count) if count >= floor else None for count in counts)
        if invalid or clamped:
            found.append(Repair(column=axis.cells.column, invalid=invalid, clamped=clamped))
    return Repairs(floor=floor, columns=tuple(found))
