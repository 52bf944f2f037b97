"""Filling the templates that all pages share."""

import math
from functools import cache

import jinja2

from synthflow.public.accounting import largest_advantage
from synthflow.report import charts, wording


def render(template: str, **content: object) -> str:
    return _templates().get_template(template).render(content)


def best_guess(epsilon: float, delta: float) -> int:
    """The most, in percent, that any attack guesses right whether one person took part."""
    return math.ceil(50 + 50 * largest_advantage(epsilon, delta))


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("synthflow.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {
        "best_guess": best_guess,
        "largest_advantage": largest_advantage,
        "frame": charts.FRAME,
        "zip": zip,
    }
    environment.filters |= {
        "grouped": lambda count: f"{count:,}".replace("-", "−"),
        "short": "{:g}".format,
        "utc": "{:%Y-%m-%d %H:%M} UTC".format,
        "rounded": wording.rounded,
        "span": wording.span,
        "value_span": wording.value_span,
        "value_among": wording.value_among,
        "percent_of": charts.percent_of,
    }
    return environment
