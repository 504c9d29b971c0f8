"""Reading `sensors.csv` and lists of points."""

from pathlib import Path

import pandas as pd


def read_sensors(folder: Path) -> pd.DataFrame | None:
    path = folder / "sensors.csv"
    if not path.exists():
        return None
    table = pd.read_csv(path, dtype={"sensor": str}, index_col="sensor")
    return table.reindex(columns=["x", "y", "z", "accuracy", "file", "channel", "from", "until"])


def read_points(path: Path) -> pd.DataFrame:
    return pd.read_csv(path).reindex(columns=["x", "y", "z"]).rename_axis("point")
