"""Summaries for a notebook. They carry no style, so that they follow the notebook's own."""

from collections.abc import Iterable, Sequence
from html import escape


def summary_html(title: str, lines: Iterable[str], rows: Iterable[Sequence[str]]) -> str:
    """Each row starts with its heading."""
    left = 'style="text-align: left"'
    table = "".join(
        f"<tr><th {left}>{escape(heading)}</th>"
        + "".join(f"<td {left}>{escape(cell)}</td>" for cell in cells)
        + "</tr>"
        for heading, *cells in rows
    )
    text = "".join(f"<p>{escape(line)}</p>" for line in lines)
    return f"<div><h3>{escape(title)}</h3>{text}<table>{table}</table></div>"
