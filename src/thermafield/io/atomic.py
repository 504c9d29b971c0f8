"""Writing that leaves either the whole new output or what was there before."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from thermafield.core.errors import InputError


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """A path to write a file or a folder at. It takes `target`'s place only if the block succeeds.

    A folder replaces a folder, so a caller that writes one must first make sure that the old one is its own.
    """
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        staging = Path(tempfile.mkdtemp(prefix=".thermafield-", dir=target.parent))
        try:
            draft = staging / target.name
            yield draft
            if draft.is_dir() and target.is_dir():
                _swap_folders(draft, target)
            else:
                draft.replace(target)
        finally:
            shutil.rmtree(staging, ignore_errors=True)
    except OSError as error:
        raise InputError(
            f"It cannot be written: {error.strerror or error}.", "Choose another place.", target
        ) from error


def _swap_folders(draft: Path, target: Path) -> None:
    """No system replaces a full folder in one step, so the old one comes back if the second step fails."""
    old = target.rename(draft.with_name(f"{draft.name}.old"))
    try:
        draft.replace(target)
    except BaseException:
        old.rename(target)
        raise
