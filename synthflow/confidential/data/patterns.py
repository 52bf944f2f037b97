"""Several files as one table, named by a pattern such as `visits/*.csv`."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from os.path import lexists
from pathlib import Path

import numpy as np

from synthflow.confidential.data.joining import joined
from synthflow.confidential.data.limits import SizeLimit
from synthflow.confidential.data.raw import Places, RawTable, Source
from synthflow.errors import InputError
from synthflow.public.folders import exists

_NOT_TABLES = (".", "~$")  # hidden files, and the locks of open workbooks


def files_named(path: Path) -> list[Path]:
    """The file itself or, for a pattern, its matches. A file with two names counts once."""
    if lexists(path) or not set("*?[").intersection(str(path)):
        return [path]
    folder = _fixed_folder(path)
    try:
        matches = sorted(folder.glob(str(path.relative_to(folder))))
    except ValueError:
        raise InputError(f"{path} is not a pattern. Write `**` between slashes only.") from None
    tables = [each for each in matches if each.is_file() and not each.name.startswith(_NOT_TABLES)]
    if not tables:
        raise InputError(f"No file matches {path}. Check the pattern.")
    return list({each.resolve(): each for each in tables}.values())


def would_match(path: Path, pattern: Path) -> bool:
    """Whether `files_named(pattern)` has this file, or may have once it is written."""
    if exists(path):
        return any(map(path.samefile, files_named(pattern)))
    folder = _fixed_folder(pattern)
    wanted, found = pattern.relative_to(folder), path.resolve()
    depth = len(found.parts) - len(folder.resolve().parts)
    fits_depth = "**" in wanted.parts or depth == len(wanted.parts)
    return found.is_relative_to(folder.resolve()) and fits_depth and found.match(wanted.name)


def _fixed_folder(pattern: Path) -> Path:
    """The start of a pattern that exists as it is written, brackets and all."""
    return next(filter(lexists, pattern.parents))


class JoinedFiles(Source):
    def __init__(self, pattern: Path, parts: Sequence[Source]) -> None:
        self.name, self._parts, self.decimal_mark = str(pattern), parts, parts[0].decimal_mark
        if other := next((part for part in parts if part.decimal_mark != self.decimal_mark), None):
            raise InputError(
                f"{parts[0].name} and {other.name} are saved in ways whose decimal marks differ. "
                "Save them in one format, with one separator."
            )

    def read(self, limit: SizeLimit) -> RawTable:
        raw = joined(list(self.batches(limit)))
        if not raw.columns:
            raise InputError(
                f"The files of {self.name} have no column in common. Check the pattern."
            )
        return raw

    def batches(self, limit: SizeLimit) -> Iterator[RawTable]:
        rows = size = 0
        for part in self._parts:
            for table in part.batches(limit):
                rows += len(table)
                size += sum(cells.nbytes for cells in table.columns.values())
                limit.enforce(self.name, rows, size)
                yield replace(table, find_places=partial(_in_file, part.name, table.places))


def _in_file(path: str, find_places: Callable[[], Places]) -> Places:
    within, file = find_places(), f" of {Path(path).name}"
    named = (np.strings.add(each.astype(str), file) for each in (within.of_rows, within.of_ragged))
    return Places(within.word, *named)
