"""The names that outputs get when the user gives none."""

from pathlib import Path


def named_after(site: Path, ending: str) -> Path:
    """A file in the current folder, such as north-house-report.html."""
    place = site.resolve()
    name = place.name.partition(".")[0] if place.is_file() else place.name
    return Path(f"{name}-{ending}" if name else ending)
