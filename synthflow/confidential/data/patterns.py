"""Several files as one table, named by a pattern such as `visits/*.csv`."""

from collections.abc import Sequence
from os.path import lexists
from pathlib import Path

import numpy as np
import pyarrow as pa

from synthflow.confidential.data.cells import spelled_alike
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
        tables: list[RawTable] = []
        rows = size = 0
        for part in self._parts:
            tables.append(part.read(limit))
            rows += len(tables[-1])
            size += sum(cells.nbytes for cells in tables[-1].columns.values())
            limit.enforce(self.name, rows, size)
        shared = [name for name in tables[0].columns if all(name in t.columns for t in tables)]
        if not shared:
            raise InputError(
                f"The files of {self.name} have no column in common. Check the pattern."
            )
        return RawTable(
            {name: _joined([table.columns[name] for table in tables]) for name in shared},
            self.decimal_mark,
            sum(table.ragged for table in tables),
            lambda: self._places(tables),
            tables[0].descriptions,
        )

    def _places(self, tables: Sequence[RawTable]) -> Places:
        places = [table.places() for table in tables]
        files = [f" of {Path(part.name).name}" for part in self._parts]
        rows, ragged = [], []
        for within, file in zip(places, files, strict=True):
            rows.append(np.strings.add(within.of_rows.astype(str), file))
            ragged.append(np.strings.add(within.of_ragged.astype(str), file))
        return Places(places[0].word, np.concatenate(rows), np.concatenate(ragged))


def _joined(parts: Sequence[pa.ChunkedArray]) -> pa.ChunkedArray:
    """Where the files' types differ, text holds them all, and reads as each type would."""
    if len({part.type for part in parts}) > 1:
        parts = [spelled_alike(part).cast(pa.large_string()) for part in parts]
    return pa.chunked_array([chunk for part in parts for chunk in part.chunks], parts[0].type)
