"""What `site.toml` can say about files that do not explain themselves."""

from typing import Literal

from thermafield.core.settings import Settings


class FileOptions(Settings):
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    unit: Literal["C", "F"] | None = None
    timezone: str | None = None
