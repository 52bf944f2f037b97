"""All two-column tables of a schema as blocks of one matrix."""

from collections.abc import Sequence

import numpy as np

from synthflow.public.arrays import Ints
from synthflow.public.encoding import Cells


class PairLayout:
    """Lines up views of columns. A view is a column's cells, or a coarser grouping of them."""

    def __init__(self, columns: Sequence[Cells], coarser: Sequence[tuple[int, Ints]] = ()) -> None:
        """`coarser` lists further views, each as a column's number and its cells' groups."""
        groupings = [(i, np.arange(cells.size)) for i, cells in enumerate(columns)] + [*coarser]
        self.columns = tuple(columns)
        self.views = (*columns, *(columns[i].merged(groups) for i, groups in coarser))
        self.owners = np.array([owner for owner, _ in groupings])
        """(views,) the number of each view's column. The columns' own cells come first."""
        self.sizes = np.array([view.size for view in self.views])
        self.starts = np.cumsum(self.sizes) - self.sizes
        self.spans = [slice(a, a + size) for a, size in zip(self.starts, self.sizes, strict=True)]
        self.pairs = np.argwhere(self.owners[:, None] < self.owners)
        """(pairs, 2) every two views of different columns, once."""
        self.spread = np.zeros((self.sizes[: len(columns)].sum(), self.sizes.sum()))
        """(columns' cells, views' cells): 1 where a column's cell lies in a view's cell."""
        for (owner, groups), start in zip(groupings, self.starts, strict=True):
            self.spread[self.starts[owner] + np.arange(len(groups)), start + groups] = 1

    def block_sums(self, matrix: Ints) -> Ints:
        """(views, views): the sum of each pair's table."""
        return np.add.reduceat(np.add.reduceat(matrix, self.starts, 1), self.starts, 0)
