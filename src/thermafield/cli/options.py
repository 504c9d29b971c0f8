"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

SitePath = Annotated[Path, typer.Argument(metavar="SITE", help="The folder of readings.", show_default=False)]
From = Annotated[
    str | None, typer.Option("--from", metavar="TIME", help="Start here: 2026-03-14 or '2026-03-14 06:30'.")
]
Until = Annotated[str | None, typer.Option("--until", metavar="TIME", help="End here. A date includes its whole day.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON, in °C.")]
Fahrenheit = Annotated[bool, typer.Option("--fahrenheit", help="Show temperatures in °F.")]
Output = Annotated[Path | None, typer.Option("--output", "-o", help="Where to write the result.")]
Method = Annotated[str, typer.Option("--method", help="How to reconstruct the field.")]
SpacingText = Annotated[
    str | None, typer.Option("--spacing", metavar="METRES", help="Grid spacing: one number, or three as 1,0.5,0.25.")
]
