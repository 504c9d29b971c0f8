"""Reading `site.toml`."""

import tomllib
from pathlib import Path

from thermafield.core.site import Site


def read_site(folder: Path) -> Site:
    path = folder / "site.toml"
    return Site.model_validate(tomllib.loads(path.read_text(encoding="utf-8"))) if path.exists() else Site()
