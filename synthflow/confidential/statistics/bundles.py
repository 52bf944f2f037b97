"""A few columns' cells as the cells of one, so that one pass over the rows serves them all."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from synthflow.public.arrays import Floats, Ints
from synthflow.public.encoding import Cells, joint_codes


@dataclass(frozen=True, repr=False)
class Bundle:
    codes: Ints
    """Each row's joint cell."""
    places: Ints
    """Of its columns' cells, among those of all columns end to end."""
    spread: Floats
    """(joint cells, places): 1 where the first lies in the second."""

    @property
    def size(self) -> int:
        return len(self.spread)


def bundled(
    columns: Sequence[Cells], values_of: Callable[[str], Floats], most_cells: int
) -> Iterator[Bundle]:
    """Each column is in one bundle. One with more than `most_cells` is alone in it."""
    sizes = [cells.size for cells in columns]
    starts = np.cumsum([0, *sizes])
    for group in _grouped(sizes, most_cells):
        shape = tuple(sizes[i] for i in group)
        codes = [columns[i].codes(values_of(columns[i].column)) for i in group]
        places = np.concatenate([np.arange(starts[i], starts[i + 1]) for i in group])
        yield Bundle(joint_codes(shape, codes), places, _spread(shape))


def _grouped(sizes: Sequence[int], most_cells: int) -> list[list[int]]:
    """From the largest column down, each joins the first group that has room for it."""
    groups: list[list[int]] = []
    for place in sorted(range(len(sizes)), key=lambda place: -sizes[place]):
        roomy = (g for g in groups if math.prod(sizes[i] for i in [*g, place]) <= most_cells)
        if group := next(roomy, None):
            group.append(place)
        else:
            groups.append([place])
    return groups


@lru_cache(maxsize=64)
def _spread(shape: tuple[int, ...]) -> Floats:
    joint = np.arange(math.prod(shape))
    strides = zip(shape, len(joint) // np.cumprod(shape), strict=True)
    return np.hstack([np.eye(size)[joint // stride % size] for size, stride in strides])
