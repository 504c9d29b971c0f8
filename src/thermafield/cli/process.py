"""Settings for the whole process, which the command may make and the library may not."""

import atexit
import gc
import io
import sys
from collections.abc import Sequence

_ASKS_FOR_DASK = ("fleet", "--workers", "--memory", "--scheduler")


def prepare_process(arguments: Sequence[str]) -> None:
    # Windows would write a redirected result in its code page, which lacks the letters of many sensors' names.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper) and not stream.isatty():
            stream.reconfigure(encoding="utf-8", errors="replace")
    # xarray imports Dask wherever it is installed, which is a quarter of a small job's time.
    # None in `sys.modules` is Python's way to say that a module is not there.
    if not any(argument.startswith(_ASKS_FOR_DASK) for argument in arguments):
        sys.modules.setdefault("dask", None)  # type: ignore[arg-type]
    # The last garbage collection would walk every object of every library, only to free memory before the exit.
    atexit.register(gc.freeze)
