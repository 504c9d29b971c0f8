"""The tables in a file of any kind."""

import re
from collections.abc import Iterator
from dataclasses import replace

from thermafield.core.errors import InputError
from thermafield.io.table.cells import NotReadings, Table
from thermafield.io.table.delimited import read_delimited
from thermafield.io.table.parquet import PARQUET, read_parquet
from thermafield.io.table.source import as_utf8
from thermafield.io.table.workbook import is_workbook, read_sheets

_ANNOTATED = (b"#group", b"#datatype", b",result,table")
"""InfluxDB starts a new header, after an empty line, whenever the columns change."""


def read_tables(data: bytes, name: str, encoding: str | None = None) -> list[Table]:
    if data.startswith(PARQUET):
        return [read_parquet(data, name)]
    if is_workbook(data, name):
        return _sheets(data, name)
    text = as_utf8(data, encoding)
    return list(_annotated(text, name)) if text.startswith(_ANNOTATED) else [read_delimited(text, name)]


def _annotated(text: bytes, name: str) -> Iterator[Table]:
    row = 1
    for block in re.split(rb"(?<=\n)(?=\r?\n(?:#|,result))", text):
        yield read_delimited(block, name, first_row=row)
        row += block.count(b"\n")


def _sheets(data: bytes, name: str) -> list[Table]:
    tables = []
    sheets = read_sheets(data, name)
    for sheet, text in sheets.items():
        try:
            tables.append(replace(read_delimited(text, name, ","), sheet=sheet if len(sheets) > 1 else ""))
        except NotReadings:
            continue
        except InputError as error:
            raise InputError(error.problem, error.remedy, f"{name}, sheet {sheet}", error.row) from None
    if not tables:
        raise NotReadings("No sheet has a column of dates and times.", file=name)
    # A summary sheet has a few dates among many settings.
    longest = max(len(table.rows) for table in tables)
    return [
        table
        for table in tables
        if len(table.rows) == longest or len(table.rows) > len(table.above) or len(table.above) < 6
    ]
