"""CSV that is safe to open in a spreadsheet."""

import re
from pathlib import Path

import pandas as pd

from thermafield.io.atomic import replacing

OUTPUT_MARK = ".thermafield-output"
"""A folder that holds a file of this name holds results, and is never read as readings."""

_STARTS_A_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")


def as_text(cell: object) -> object:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _STARTS_A_FORMULA.match(cell) else cell


def write_csv(table: pd.DataFrame, path: Path | str) -> None:
    safe = table.reset_index(drop=True).apply(_safe_column).set_axis([as_text(name) for name in table.columns], axis=1)
    with replacing(Path(path)) as draft:
        safe.to_csv(draft, index=False, encoding="utf-8-sig", lineterminator="\n")


def _safe_column(column: pd.Series) -> pd.Series:
    if column.dtype.kind in "biufm":
        return column
    spell = pd.Timestamp.isoformat if column.dtype.kind == "M" else as_text
    return column.map({cell: spell(cell) for cell in column.dropna().unique()})
