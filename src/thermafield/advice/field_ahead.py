"""The field ahead: the sensors' forecasts, spread over the house by a reconstructor."""

import numpy as np
import pandas as pd
import xarray as xr

from thermafield.advice.measured import fitted
from thermafield.core.arrays import mean_of_known
from thermafield.core.geometry import Spacing
from thermafield.core.schema import notes_of, sensor_names, with_notes
from thermafield.field.base import Reconstructor
from thermafield.forecast.ahead import Ahead
from thermafield.forecast.base import Forecaster
from thermafield.forecast.result import Forecasts
from thermafield.geostat.calibration import Z90

GONE_AFTER = pd.Timedelta("3h")
"""A sensor that has been silent this much longer than the others is estimated from their forecasts."""
_RUN_UP = pd.Timedelta("12h")


def field_ahead(
    readings: xr.Dataset,
    model: Forecaster,
    spacing: Spacing = None,
    ahead: Ahead | None = None,
    reconstructor: Reconstructor | str = "auto",
) -> xr.Dataset:
    """`temperature` and `std` as (time, z, y, x) over a fitted forecaster's horizon. `std` has both models' errors."""
    made = model.latest(readings, ahead)
    forecast = made.as_prediction(readings)
    field = fitted(reconstructor, readings).grid(forecast_frames(readings, made), spacing)
    field = field.isel(time=slice(-model.leads, None))
    low, high = forecast["quantiles"].sel(quantile=[0.05, 0.95]).to_numpy()
    unsure = xr.DataArray(mean_of_known(high - low) / (2 * Z90), dims="time").astype(field["std"].dtype)
    field["std"] = field["std"].copy(data=np.hypot(field["std"], unsure))
    return with_notes(field.assign_attrs(model=made.model), notes_of(forecast))


def forecast_frames(readings: xr.Dataset, made: Forecasts) -> xr.Dataset:
    """The last hours, and then the forecast as if it were checked readings. Sensors that are gone have neither."""
    past, origin = made.past, int(made.origins[0])
    silence = past.silence(made.origins)[0]
    paths = np.where(silence - silence.min() > GONE_AFTER / past.step, np.nan, made.paths[0])
    recent = slice(max(0, origin + 1 - past.rows_in(_RUN_UP)), origin + 1)
    times = np.concatenate([past.times[recent], made.times(0)])
    table = pd.DataFrame(np.vstack([past.observed[recent], paths]), columns=past.sensors)
    values = table.reindex(columns=sensor_names(readings)).to_numpy()
    return (
        readings.drop_dims("time")
        .drop_vars("offset", errors="ignore")
        .assign_coords(time=times)
        .assign(temperature=(("time", "sensor"), values), flag=(("time", "sensor"), np.zeros(values.shape, np.uint8)))
    )
