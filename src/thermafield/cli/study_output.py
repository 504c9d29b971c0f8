"""The end of every `study` command."""

from collections.abc import Sequence
from pathlib import Path

from thermafield.cli.output import show, show_json, show_table, tell
from thermafield.studies.result import Study, write_study


def deliver(study: Study, folder: Path, printed: Sequence[str], as_json: bool) -> None:
    """Writes the study, and prints the tables named in `printed`, or all as JSON."""
    page = write_study(study, folder)
    tell(*(f"Skipped “{title}”. {reason}" for title, reason in study.skipped.items()))
    if as_json:
        show_json(study.summary() | {"page": page})
        return
    show(f"{study.title}, on {'simulated readings of ' if study.simulated else ''}{study.site}")
    for table in (study.tables[name] for name in printed if name in study.tables):
        show("", f"{table.title}:")
        show_table(table.frame, table.decimals)
    show("", f"The whole study is in {page}")
