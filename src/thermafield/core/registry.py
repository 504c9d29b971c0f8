"""Methods by name, each imported only when it is asked for."""

import pkgutil
from collections.abc import Mapping
from typing import Any

from thermafield.core.errors import InputError, did_you_mean


def look_up(homes: Mapping[str, str], name: str, family: str) -> Any:
    """The object that `homes` lists under `name`, as "package.module:Object"."""
    if name not in homes:
        remedy = f"{did_you_mean(name, homes)} The choices are {', '.join(homes)}."
        raise InputError(f"There is no {family} called {name!r}.", remedy.strip())
    return pkgutil.resolve_name(homes[name])
