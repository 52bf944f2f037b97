"""Images as a table: a label and a patient for each, with the pixels alongside."""

import logging
import os
import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from PIL import Image, ImageOps

from synthflow.confidential.data.faults import LINES_SHOWN
from synthflow.confidential.data.limits import SizeLimit
from synthflow.confidential.data.raw import Places, RawTable, Source, damaged, text_column
from synthflow.confidential.data.table import Table
from synthflow.errors import InputError
from synthflow.public.arrays import Columns, Ints, Mask, Pixels
from synthflow.public.images import LABEL, ImageFormat
from synthflow.public.job import OnInvalid, refuse_url
from synthflow.public.schema import LabelColumn, Schema
from synthflow.public.text import counted

ENDINGS = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff")
FORMATS = ("PNG", "JPEG", "BMP", "TIFF")


@dataclass(frozen=True, repr=False, kw_only=True)
class RawImages(RawTable):
    pixels: Pixels
    broken: Mask


@dataclass(frozen=True, repr=False)
class ImageTable(Table):
    pixels: Pixels = field(kw_only=True)

    @classmethod
    def of(cls, raw: RawImages, schema: Schema) -> Self:
        """The repair: a broken image loses its label, and so is left out."""
        labels = pc.if_else(pa.array(raw.broken), None, raw.columns[LABEL])
        table = Table.typed(replace(raw, columns=raw.columns | {LABEL: labels}), schema)
        return cls(schema, table.cells, table.patients, pixels=raw.pixels)

    def take(self, rows: Ints | slice) -> Self:
        return replace(super().take(rows), pixels=self.pixels[rows])

    def followed_by(self, others: Sequence[Self]) -> Self:
        pixels = np.concatenate([part.pixels for part in (self, *others)])
        return replace(super().followed_by(others), pixels=pixels)


def records_of(table: Table) -> Columns | Pixels:
    """What a model is shown of each row."""
    return table.pixels if isinstance(table, ImageTable) else table.columns


def open_images(path: Path, form: ImageFormat, schema: Schema | None) -> Source:
    """Without a schema, neither labels nor patients are looked for."""
    refuse_url(path)
    try:
        if path.is_dir():
            return _Files(path, form, schema)
        path.open("rb").close()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if path.suffix.lower() == ".npz":
        return _Archive(path, form, schema)
    if schema is None and path.suffix.lower() in ENDINGS:
        return _Files(path, form, schema)
    raise InputError(f"{path} holds no set of images. Give an .npz file, or a folder.")


def has_test_part(path: Path) -> bool:
    with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return "test_images.npy" in archive.namelist()
    return False


def refuse_broken_images(name: str, raw: RawImages, on_invalid: OnInvalid) -> None:
    """Stop where no image can be used or, unless they are to be repaired, where one is broken."""
    if not len(raw.broken):
        raise InputError(f"{name} holds no PNG, JPEG, BMP or TIFF image. Check the path.")
    if raw.broken.all() or (raw.broken.any() and on_invalid == "stop"):
        broken = raw.places().of_rows[raw.broken].tolist()
        shown = ", ".join(map(str, broken[:LINES_SHOWN])) + ", ..." * (len(broken) > LINES_SHOWN)
        repair = "Or use `--on-invalid repair` (`on_invalid: repair` in a job)."
        raise InputError(
            f"{name}: {counted(len(broken), 'image')} cannot be read ({shown}). Save each again "
            "as PNG, JPEG, BMP or TIFF, or remove it.",
            *[repair] * (not raw.broken.all()),
        )


class _Files(Source):
    """FOLDER/CLASS/FILE, or FOLDER/CLASS/PATIENT/FILE."""

    def __init__(self, path: Path, form: ImageFormat, schema: Schema | None) -> None:
        self.name, self._path, self._form, self._schema = str(path), path, form, schema

    def read(self, limit: SizeLimit) -> RawImages:
        root = self._path if self._path.is_dir() else self._path.parent
        files = image_files(self._path) if self._path.is_dir() else [self._path]
        limit.enforce(self.name, len(files), len(files) * int(np.prod(self._form.shape)))
        names = [file.relative_to(root) for file in files]
        folders = [(*name.parent.parts, None, None) for name in names]
        columns = {LABEL: text_column(each[0] for each in folders)}
        if self._schema and self._schema.patient:
            columns[self._schema.patient] = text_column(each[1] for each in folders)
        places = Places("file", np.array(text_column(names).to_pylist(), object))
        openers = [partial(Image.open, file, formats=FORMATS) for file in files]
        return _decoded(columns, openers, self._form, places)


class _Archive(Source):
    """As MedMNIST has it: `train_images` and `train_labels`, and the same for `test`."""

    def __init__(self, path: Path, form: ImageFormat, schema: Schema | None) -> None:
        self.name, self._path, self._form, self._schema = str(path), path, form, schema
        self._images = f"{form.part}_images"
        self._columns = {LABEL: f"{form.part}_labels"} if schema else {}
        if schema and schema.patient:
            self._columns[schema.patient] = f"{form.part}_{schema.patient}"
        keys = (self._images, *self._columns.values())
        with self._opened() as arrays:
            missing = [key for key in keys if key not in arrays]
            pickled = [key for key in keys if key in arrays and _holds_objects(arrays, key)]
        if missing:
            raise InputError(f"{path} has no array {' or '.join(missing)}. Save it with that name.")
        if pickled:
            raise InputError(
                f"{path}: {pickled[0]} holds Python objects, which are never unpickled. Save it "
                "as numbers, or with `.astype(str)`."
            )

    def read(self, limit: SizeLimit) -> RawImages:
        with self._opened() as arrays:
            limit.enforce(self.name, 0, sum(each.file_size for each in arrays.zip.infolist()))
            images = arrays[self._images]
            columns = {name: arrays[key] for name, key in self._columns.items()}
        self._refuse_misshapen(images, columns)
        limit.enforce(self.name, len(images), len(images) * int(np.prod(self._form.shape)))
        images = images[..., 0] if images.shape[3:] == (1,) else images
        cells = {name: text_column(self._spelled(name, each)) for name, each in columns.items()}
        places = Places("image", np.arange(len(images)) + 1)
        return _decoded(cells, [partial(Image.fromarray, i) for i in images], self._form, places)

    def _refuse_misshapen(self, images: NDArray[Any], columns: dict[str, NDArray[Any]]) -> None:
        is_stack = images.ndim >= 3 and images.shape[3:] in [(), (1,), (3,)]
        if images.dtype != np.uint8 or not is_stack or 0 in images.shape[1:]:
            raise InputError(
                f"{self.name}: {self._images} should be uint8, and (images, height, width) or "
                "(images, height, width, 3). Convert it."
            )
        for name, cells in columns.items():
            if cells.shape not in [(len(images),), (len(images), 1)]:
                raise InputError(
                    f"{self.name}: {self._columns[name]} should have one value for each image."
                )

    def _spelled(self, name: str, cells: NDArray[Any]) -> list[Any]:
        """Whatever the array's type, which one patient's gap can change.

        Where the classes have names, a whole number is a place in their list.
        """
        column = self._schema.modelled.get(name) if self._schema else None
        classes = column.labels if isinstance(column, LabelColumn) else ()
        has_names = not any(each.isdecimal() for each in classes)
        names = {str(place): each for place, each in enumerate(classes) if has_names}
        texts = text_column(cells.ravel().tolist()).to_pylist()
        return [names.get(text, text) for text in (each.removesuffix(".0") for each in texts)]

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        try:
            with self._path.open("rb") as file, np.lib.npyio.NpzFile(file) as arrays:
                yield arrays
        except (ValueError, EOFError, zipfile.BadZipFile, zlib.error):  # the first: a pickle
            raise damaged(self.name) from None


def image_files(folder: Path) -> list[Path]:
    """Without what file managers hide beside them. A folder that cannot be read is a broken one."""
    found: list[Path] = []
    seen: set[Path] = set()
    walk = os.walk(folder, onerror=lambda e: found.append(Path(e.filename)), followlinks=True)
    for parent, folders, files in walk:
        if (place := Path(parent).resolve()) in seen:  # by way of a link
            folders.clear()
            continue
        seen.add(place)
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        shown = (Path(parent, name) for name in files if not name.startswith("."))
        found += (file for file in shown if file.suffix.lower() in ENDINGS)
    return sorted(found)


def _holds_objects(arrays: Any, key: str) -> bool:
    with arrays.zip.open(f"{key}.npy") as file:
        np.lib.format.read_magic(file)
        return np.lib.format.read_array_header_1_0(file)[2].hasobject


@contextmanager
def _decoders_hushed() -> Iterator[None]:
    """What they say is about one patient's file. libtiff writes to standard error by itself."""
    logger = logging.getLogger("PIL")
    level, standard_error = logger.level, os.dup(2)
    try:
        logger.setLevel(logging.CRITICAL)
        with Path(os.devnull).open("wb") as nowhere, warnings.catch_warnings(action="ignore"):
            os.dup2(nowhere.fileno(), 2)
            yield
    finally:
        os.dup2(standard_error, 2)
        os.close(standard_error)
        logger.setLevel(level)


def _decoded(
    columns: dict[str, Any],
    openers: Sequence[Callable[[], Image.Image]],
    form: ImageFormat,
    places: Places,
) -> RawImages:
    pixels, broken = np.zeros((len(openers), *form.shape), np.uint8), np.zeros(len(openers), bool)
    with _decoders_hushed():
        for place, opener in enumerate(openers):
            try:
                with opener() as image:
                    pixels[place] = _fitted(image, form)
            except Exception:  # decoders raise all kinds, and one file must not fail the run
                broken[place] = True
    return RawImages(columns, find_places=lambda: places, pixels=pixels, broken=broken)


def _fitted(image: Image.Image, form: ImageFormat) -> Pixels:
    """(channels, size, size), from this image alone."""
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith(("I", "F")):  # Pillow would cut 16-bit values off at 255
        values = np.asarray(image, float)
        image = Image.fromarray(np.rint(255 * values / (values.max() or 1)).astype(np.uint8))
    image = image.convert("RGB" if form.colour else "L")
    return np.atleast_3d(np.asarray(image.resize((form.size, form.size)))).transpose(2, 0, 1)
