"""A figure against ε, with a line for each synthesizer and the spread over its repeats."""

import math
from collections import defaultdict

from synthflow.public.studies.results import Results
from synthflow.report.charts import Plot, Point, Scale, heights
from synthflow.report.studies.figures import Figure


def curves(results: Results, size: int, figure: Figure, goal: float | None) -> Plot | None:
    """A method that has no ε is a level line."""
    key = figure.key
    rows = [row for row in results.summary if row["size"] == size and row[key] is not None]
    epsilons = sorted({row["epsilon"] for row in rows} - {None})
    if not epsilons or figure.chart_floor is None:
        return None
    repeats = defaultdict(list)
    for run in results.runs:
        if run["size"] == size and run["selected"] and run[key] is not None:
            repeats[run["synthesizer"], run["epsilon"]].append(run[key])
    lines: dict[str, list[Point]] = defaultdict(list)
    for row in rows:
        name, epsilon = row["synthesizer"], row["epsilon"]
        spread = min(repeats[name, epsilon]), max(repeats[name, epsilon])
        places = [epsilon] if epsilon else [epsilons[0], epsilons[-1]]
        lines[name] += [Point(place, row[key], *spread) for place in places]
    x = Scale({epsilon: f"{epsilon:g}" for epsilon in epsilons}, math.log)
    values = [*heights(lines), *filter(None, [goal])]
    y = Scale.logarithmic(values, figure.chart_floor) if figure.is_error else Scale.around(values)
    return Plot.of(lines, x, y, goal)
