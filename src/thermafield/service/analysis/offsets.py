"""Calibration offsets. Training finds them, and a file keeps them, so that the alarm has them as soon as it starts."""

import json
from pathlib import Path

from thermafield.io.atomic import replacing

Offsets = dict[tuple[str, str], float]
"""By how much each calibrated sensor and variable reads too high."""

_FILE = "offsets.json"


def save_offsets(offsets: Offsets, models: Path) -> None:
    if offsets != saved_offsets(models):
        with replacing(models / _FILE, own=True) as draft:
            draft.write_text(json.dumps([[*key, offset] for key, offset in offsets.items()]))


def saved_offsets(models: Path) -> Offsets:
    """A missing or damaged file counts as empty, since the next training finds them again."""
    try:
        rows = json.loads((models / _FILE).read_bytes())
        return {(sensor, variable): float(offset) for sensor, variable, offset in rows}
    except (OSError, TypeError, ValueError):
        return {}
