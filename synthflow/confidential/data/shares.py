"""A table's files, shared out among workers that open them themselves."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from synthflow.confidential.data.headers import SchemaColumns
from synthflow.confidential.data.joining import joined
from synthflow.confidential.data.limits import SizeLimit
from synthflow.confidential.data.patterns import JoinedFiles, files_named
from synthflow.confidential.data.raw import RawTable, Source
from synthflow.confidential.data.sources import Data, open_file
from synthflow.errors import InputError
from synthflow.public.schema import Schema

_Stamp = tuple[int, int, int]


@dataclass(repr=False)
class FileShare(Source):
    """Files as they were when the run began. Read twice, they give the same rows or none."""

    name: str
    stamps: dict[Path, _Stamp | None]
    schema: Schema

    def read(self, limit: SizeLimit) -> RawTable:
        return joined(list(self.batches(limit)))

    def batches(self, limit: SizeLimit) -> Iterator[RawTable]:
        self.refuse_changed()
        files = [open_file(path, SchemaColumns(self.schema)) for path in self.stamps]
        yield from JoinedFiles(Path(self.name), files).batches(limit)
        self.refuse_changed()

    def refuse_changed(self) -> None:
        for path, stamp in self.stamps.items():
            if stamp is None or _stamp(path) != stamp:
                raise InputError(
                    f"A worker finds {path} missing or changed. All need the same file system, "
                    "at the same path, and no file may change until the run ends."
                )


def share_out(data: Data, schema: Schema, workers: int) -> list[FileShare]:
    """Runs of files, in the table's order."""
    if not isinstance(data, Path | str):
        raise InputError(
            "scheduler: workers read the table themselves, so it must be in files. Export it as "
            "Parquet, or leave the scheduler out."
        )
    paths = [path.absolute() for path in files_named(Path(data))]
    count = min(workers, len(paths))
    runs = [paths[len(paths) * k // count : len(paths) * (k + 1) // count] for k in range(count)]
    return [FileShare(str(data), {path: _stamp(path) for path in run}, schema) for run in runs]


def _stamp(path: Path) -> _Stamp | None:
    """A copy can keep a file's time of writing, but not that of its last change."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns
