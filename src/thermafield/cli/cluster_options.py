"""Options of the commands that can run on Dask."""

from typing import Annotated

import typer

Workers = Annotated[int | None, typer.Option("--workers", metavar="N", help="Worker processes on this computer.")]
Memory = Annotated[str | None, typer.Option("--memory", metavar="SIZE", help="Each worker's limit, such as 1GB.")]
Scheduler = Annotated[
    str | None, typer.Option("--scheduler", metavar="ADDRESS", help="Use a running Dask scheduler: tcp://HOST:PORT.")
]
