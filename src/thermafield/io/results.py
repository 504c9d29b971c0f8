"""Telling thermafield's own tables from readings, so that results saved in a site's folder are never read back."""

LONG_EXPORT_COLUMNS = ("time", "sensor", "variable", "value", "flag")
_ONLY_IN_RESULTS = ({"time", "point", "temperature", "std"}, {"time", "sensor", "forecast", "q05"})


def is_result(data: bytes) -> bool:
    header = set(_header(data))
    return any(columns <= header for columns in _ONLY_IN_RESULTS)


def is_long_export(data: bytes) -> bool:
    """What `thermafield read -o` writes. It holds readings, but none that the files beside it lack."""
    return tuple(_header(data)) == LONG_EXPORT_COLUMNS


def _header(data: bytes) -> list[str]:
    return data[:2000].decode("utf-8-sig", "replace").partition("\n")[0].strip().replace(";", ",").split(",")
