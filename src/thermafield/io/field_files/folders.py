"""Outputs that are folders. One of them may replace only another of its kind."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from thermafield.core.errors import InputError
from thermafield.io.atomic import replacing

_MARK = ".thermafield-field"


@contextmanager
def replacing_folder(path: Path) -> Iterator[Path]:
    if path.exists() and not (path / _MARK).is_file():
        raise InputError(
            "This already exists, and it is not a field that thermafield wrote.", "Choose another name.", path
        )
    with replacing(path) as draft:
        draft.mkdir()
        yield draft
        (draft / _MARK).touch()
