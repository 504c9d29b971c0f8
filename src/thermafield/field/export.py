"""The field over time, computed block by block straight into a file, so that memory does not limit its size."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from thermafield.core.arrays import blocks
from thermafield.core.errors import InputError
from thermafield.core.geometry import MAX_CELLS, Grid, Spacing, bounds, make_grid, nodes_at_spacing, spacing_that_fits
from thermafield.core.progress import task
from thermafield.core.registry import look_up
from thermafield.core.schema import AXES, notes_of, require_positions, with_notes
from thermafield.core.threads import own_threads, share_out
from thermafield.core.variables import TEMPERATURE
from thermafield.field.base import Points, Reconstructor, as_table, blank, points_of
from thermafield.io.field_files.layout import VALUE_TYPE, FileLayout, Put, Region, grid_layout, points_layout
from thermafield.quality.prepared import Prepared, Readings, prepare
from thermafield.quality.variables import variable_in

_WRITERS = {
    ".nc": "thermafield.io.field_files.netcdf:writing",
    ".zarr": "thermafield.io.field_files.zarr_store:writing",
    ".pvd": "thermafield.io.field_files.vtk:writing",
    ".csv": "thermafield.io.field_files.table:writing",
}
_GRID_FORMATS = {".nc": "NetCDF", ".zarr": "Zarr", ".pvd": "VTK, for ParaView"}
_POINT_FORMATS = {".csv": "a table", ".nc": "NetCDF", ".zarr": "Zarr"}
_CELL_BYTES = 2 * VALUE_TYPE.itemsize
_CSV_ROW_BYTES = 80
_USABLE_SHARE = 0.9
"""Of the free disk space: the rest of the computer needs some too."""
_MOST_CSV_ROWS = 5_000_000


@dataclass(frozen=True)
class FieldFile:
    """An output that is known to fit. A block is one of its `tiles` in space over one of its `spans` in time."""

    path: Path
    layout: FileLayout
    grid: Grid | None
    """None for points."""

    @property
    def spans(self) -> list[slice]:
        return blocks(self.layout.shape[0], 1, self.layout.chunks[0])

    @property
    def tiles(self) -> list[Region]:
        sizes = zip(self.layout.shape[1:], self.layout.chunks[1:], strict=True)
        return list(product(*(blocks(size, 1, chunk) for size, chunk in sizes)))

    def writing(self, model: Reconstructor, readings: Prepared) -> AbstractContextManager[Put]:
        """Where blocks go. The file appears, whole, only when the `with` block succeeds."""
        axes = with_notes(self.layout.axes, [*notes_of(readings.dataset), *model.notes_on(readings)]).assign_attrs(
            method=model.name,
            history=f"Reconstructed from {readings.dataset.sizes['sensor']} sensors by the method {model.name}",
        )
        writer = look_up(_WRITERS, self.path.suffix.lower(), "file format")
        opened: AbstractContextManager[Put] = writer(self.path, replace(self.layout, axes=axes))
        return opened

    def write_tile(
        self, model: Reconstructor, readings: Prepared, tile: Region, spans: Iterable[slice], put: Put
    ) -> None:
        """Computes one tile for each span, and hands it to the `put` of `writing`. Cells outside the house are NaN."""
        shape = [part.stop - part.start for part in tile]
        if self.grid is None:
            points = np.column_stack([self.layout.axes.variables[axis].values[tile] for axis in AXES])
            outside = np.zeros(shape, bool)
        else:
            part = Grid(self.grid.x[tile[2]], self.grid.y[tile[1]], self.grid.z[tile[0]], self.grid.site)
            points, outside = part.points(), ~part.inside().reshape(shape)
        surface = model.surface(readings, points)

        def write_span(span: slice) -> None:
            for name, compute in zip(self.layout.names, (surface.estimate, surface.std), strict=True):
                block = np.require(compute(span), VALUE_TYPE, ["C", "W"]).reshape(-1, *shape)
                blank(block, outside)
                put(name, (span, *tile), block)
                del block  # So that the next one can have its memory, which the processor's cache still holds.

        share_out(write_span, spans)

    @own_threads()
    def write(self, model: Reconstructor, readings: Readings) -> None:
        readings, spans, tiles = prepare(readings), self.spans, self.tiles
        with self.writing(model, readings) as put, task("Writing the field", len(spans) * len(tiles)) as advance:

            def counted() -> Iterator[slice]:
                for span in spans:
                    yield span
                    advance(1)

            for tile in tiles:
                self.write_tile(model, readings, tile, counted(), put)


def write_field(
    model: Reconstructor,
    readings: Readings,
    path: Path | str,
    spacing: Spacing = None,
    at: Points | None = None,
) -> None:
    """Write a field to a file, a part at a time, so that it need not fit in memory.

    The file has `temperature` and `std` in °C, or the reconstructor's own variable, for every time of the readings.

    Args:
        model: A fitted reconstructor.
        readings: From `read` or `from_pandas`.
        path: Its ending chooses the format: .nc or .zarr, for a grid also .pvd (VTK), and for points also .csv.
        spacing: The grid's step in metres: one number, or one each for x, y and z. By default it suits the house.
        at: In place of a grid, a table or (point, 3) rows of x, y and z in metres.

    Examples:
        >>> tf.write_field(tf.reconstructor().fit(readings), readings, "field.nc", spacing=2.0)
    """
    readings = prepare(readings)
    plan_field(readings, path, spacing, at, model.variable.name).write(model, readings)


def plan_field(
    readings: Prepared,
    path: Path | str,
    spacing: Spacing = None,
    at: Points | None = None,
    variable: str = TEMPERATURE.name,
) -> FieldFile:
    """Lay an output out, or refuse it, before any model is fitted."""
    path, formats = Path(path), _GRID_FORMATS if at is None else _POINT_FORMATS
    require_positions(readings.dataset)
    mapped = variable_in(readings, variable)
    if at is not None and spacing is not None:
        raise InputError("Points have no spacing.", "Give either the points or a spacing.")
    if path.suffix.lower() not in formats:
        endings = ", ".join(f"{ending} ({name})" for ending, name in formats.items())
        raise InputError(f"The name must end in one of: {endings}.", file=path)
    if path.is_dir() and path.suffix.lower() != ".zarr":
        raise InputError("This is a folder.", "Give the name of a file.", path)
    if at is None:
        grid = _grid_that_fits(readings, spacing, path)
        return FieldFile(path, grid_layout(readings.dataset, grid, mapped), grid)
    table = as_table(at)
    _require_room_for_points(len(readings.times) * len(table), path)
    points = pd.DataFrame(points_of(table, readings), table.index, list(AXES))
    return FieldFile(path, points_layout(readings.dataset, points, mapped), None)


def _grid_that_fits(readings: Prepared, spacing: Spacing, path: Path) -> Grid:
    frames, free, extent = len(readings.times), _free_bytes(path), np.ptp(bounds(readings.dataset), axis=0)
    room = free * _USABLE_SHARE / (frames * _CELL_BYTES)
    cells = make_grid(readings.dataset).size if spacing is None else nodes_at_spacing(extent, spacing).prod()
    if cells > room:
        fitting = spacing_that_fits(extent, min(room, MAX_CELLS))
        fits = nodes_at_spacing(extent, fitting).prod() <= room
        raise InputError(
            f"{frames:,} frames of {cells:,.0f} cells need {_size_text(frames * cells * _CELL_BYTES)}, "
            f"and the disk has {_size_text(free)} free.",
            f"A spacing of {fitting:g} m fits. Or take a shorter period." if fits else "Take a shorter period.",
            path,
        )
    return make_grid(readings.dataset, spacing)


def _require_room_for_points(values: int, path: Path) -> None:
    as_csv, free = path.suffix.lower() == ".csv", _free_bytes(path)
    if as_csv and values > _MOST_CSV_ROWS:
        raise InputError(
            f"That table would have {values:,} rows, and the limit is {_MOST_CSV_ROWS:,}.",
            "Write NetCDF (.nc) instead, or choose a shorter period.",
            path,
        )
    needed = values * (_CSV_ROW_BYTES if as_csv else _CELL_BYTES)
    if needed > free * _USABLE_SHARE:
        raise InputError(
            f"It needs {_size_text(needed)}, and the disk has {_size_text(free)} free.",
            "Choose fewer points or a shorter period.",
            path,
        )


def _free_bytes(path: Path) -> int:
    return shutil.disk_usage(next(folder for folder in path.absolute().parents if folder.exists())).free


def _size_text(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:,.1f} MB"
