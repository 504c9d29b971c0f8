"""Results as strict JSON: dataclasses, tables and arrays become plain values, and NaN becomes null."""

import numpy as np
import pandas as pd
import pydantic_core


def to_json(result: object, indent: int | None = None) -> str:
    return pydantic_core.to_json(result, indent=indent, inf_nan_mode="null", fallback=_plain).decode()


def _plain(value: object) -> object:
    if isinstance(value, pd.DataFrame):
        return value.astype(object).where(value.notna(), None).to_dict("records")
    if isinstance(value, pd.Series):
        return value.astype(object).where(value.notna(), None).to_dict()
    if isinstance(value, np.datetime64):
        return None if np.isnat(value) else pd.Timestamp(value).isoformat()
    if isinstance(value, np.ndarray):
        return list(value) if value.dtype.kind == "M" else value.tolist()
    if isinstance(value, np.generic):
        return value.item()
    if value is pd.NA:
        return None
    raise TypeError(f"{type(value).__name__} has no JSON form")
