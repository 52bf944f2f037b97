"""The quality that a job asks of a synthetic table."""

from pydantic import PositiveFloat

from synthflow.public.spec import Spec


class Goals(Spec):
    """The largest errors that the job accepts. Each key is a column of the study's results."""

    count_rmspe: PositiveFloat | None = None
    """Of COUNT, in percent."""
    sum_rmspe: PositiveFloat | None = None
    """Of SUM, in percent."""
    avg_rmspe: PositiveFloat | None = None
    """Of AVG, in percent."""
    histogram_rmspe: PositiveFloat | None = None
    """Of HISTOGRAM, in percent."""
    tstr_excess: PositiveFloat | None = None
    """Of a linear model on the target, in percent above one that is trained on real rows."""
    tstr_trees_excess: PositiveFloat | None = None
    """The same for boosted trees."""
    tv1: PositiveFloat | None = None
    """The distance of single columns, from 0 to 1."""
    tv2: PositiveFloat | None = None
    """The distance of two-column tables, from 0 to 1."""
    tv3: PositiveFloat | None = None
    """The distance of three-column tables, from 0 to 1."""
    corr: PositiveFloat | None = None
    """Of correlations between numeric columns."""

    @property
    def limits(self) -> dict[str, float]:
        return self.model_dump(exclude_none=True)


DEFAULT_GOALS = Goals(avg_rmspe=5, tstr_excess=10, tv1=0.05, tv2=0.1)
