"""Refusing a field that cannot fit, before any work is done."""

import numpy as np
import psutil
import xarray as xr

from thermafield.core.errors import InputError
from thermafield.core.geometry import Grid, spacing_that_fits

_SHARE_OF_FREE_MEMORY = 0.7
_WORKING_BYTES_A_CELL = 32


def require_memory(readings: xr.Dataset, grid: Grid, variables: int) -> None:
    frames = readings.sizes["time"]
    bytes_a_cell = 4 * variables * frames + _WORKING_BYTES_A_CELL
    room = _SHARE_OF_FREE_MEMORY * psutil.virtual_memory().available
    if grid.size * bytes_a_cell > room:
        extent = np.array([np.ptp(nodes) for nodes in (grid.x, grid.y, grid.z)])
        raise InputError(
            f"{frames:,} frames of {grid.size:,} cells need {grid.size * bytes_a_cell / 1e9:,.1f} GB of memory, "
            f"and there is room for {room / 1e9:.1f} GB.",
            f"A spacing of {spacing_that_fits(extent, room / bytes_a_cell):g} m fits. "
            "Or take a shorter period, or write to a file with `thermafield field`, which works in chunks.",
        )
