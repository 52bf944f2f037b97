"""Bytes into text, and text into the forms in which names are compared and shown."""

import difflib
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from functools import cache


def decode(data: bytes) -> str:
    """Decode by a fixed order: a byte order mark, UTF-8, Windows-1252."""
    from bs4 import UnicodeDammit

    encodings = ["utf-8", "cp1252", "latin-1"]
    return str(UnicodeDammit(data, user_encodings=encodings).unicode_markup) if data else ""


def as_utf8(data: bytes) -> bytes:
    """Each stretch of non-ASCII bytes is decoded alone, so that one cell cannot change another."""
    with suppress(UnicodeDecodeError):
        data.decode()
        return data
    # After a space, no stretch is taken for a byte order mark.
    recode = cache(lambda stretch: decode(b" " + stretch)[1:].encode())
    return re.sub(rb"[\x80-\xff]+", lambda stretch: recode(stretch[0]), data)


def fold(text: str) -> str:
    """The text without regard to letter case, spacing or Unicode spelling."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def fold_name(name: str) -> str:
    """A column's name, with spaces and underscores counted as the same."""
    return re.sub("[ _]+", "_", fold(name).removeprefix("'"))


def suggest(word: str, choices: Iterable[str], otherwise: str = "") -> str:
    """The cure for a word that is not among the choices."""
    spellings = {fold(choice): choice for choice in choices}
    if close := difflib.get_close_matches(fold(word), spellings, n=1):
        return f"Did you mean '{spellings[close[0]]}'?"
    if otherwise or not spellings:
        return otherwise or "Remove it."
    return f"Choose from: {', '.join(spellings.values())}."


def may_hold_password(text: str) -> bool:
    """Whether it looks like a URL or a connection string, which no message may repeat."""
    return bool(re.search(r"[\w+]{2,}:/|\b(?:password|pwd)\s*=", text, re.IGNORECASE))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
