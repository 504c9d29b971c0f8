"""From a command's arguments to the library's inputs."""

from pathlib import Path

import xarray as xr

from thermafield.cli.output import tell
from thermafield.core.clock import between
from thermafield.core.errors import InputError
from thermafield.core.geometry import Spacing
from thermafield.core.schema import notes_of
from thermafield.quality.checks import check
from thermafield.quality.reading import read


def load_site(site: Path, start: str | None = None, until: str | None = None) -> xr.Dataset:
    """A site's checked readings for the period asked for. Their notes go to standard error."""
    # Checks see the whole record, since the hours around the period tell a fault from weather.
    readings = between(check(read(site)), start, until)
    tell(*notes_of(readings))
    return readings


def parse_spacing(text: str | None) -> Spacing:
    try:
        return None if text is None else [float(part) for part in text.split(",")]
    except ValueError:
        raise InputError(f"{text!r} is not a grid spacing.", "Write 0.5, or 1,0.5,0.25 for x, y and z.") from None
