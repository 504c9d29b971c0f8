"""The list of channels that `read` and `init` print."""

from collections.abc import Sequence

import pandas as pd

from thermafield.cli.output import show, show_table
from thermafield.core.wording import listed
from thermafield.io.loggers.context import LeftOut


def show_channels(channels: pd.DataFrame, left_out: Sequence[LeftOut]) -> None:
    table = channels[["sensor", "variable", "from", "until", "lowest", "highest", "readings", "used"]].copy()
    for end in ("from", "until"):
        table[end] = table[end].str[: len("2026-03-14T06:30")].str.replace("T", " ")
    table["file"] = [listed(files, 1) for files in channels["files"]]
    show_table(table, decimals=1)
    unused = [
        f"  {sensor or variable}: {', '.join(f'{count:,} {why}' for why, count in counts.items())}"
        for sensor, variable, counts in zip(channels["sensor"], channels["variable"], channels["unused"], strict=True)
        if counts and (variable == "temperature" or not sensor)
    ]
    if unused:
        show("", "Readings that are not used:", *unused)
    by_reason: dict[str, list[str]] = {}
    for entry in left_out:
        if entry.column:
            by_reason.setdefault(entry.reason.rstrip("."), []).append(repr(entry.column))
    if by_reason:
        lines = (f"  {listed(columns, 8)}: {reason[0].lower()}{reason[1:]}" for reason, columns in by_reason.items())
        show("", "Left out:", *lines)
