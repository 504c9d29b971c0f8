"""Methods by name, each imported only when it is asked for."""

import inspect
import pkgutil
from collections.abc import Collection, Mapping
from typing import Any

from thermafield.core.errors import InputError, did_you_mean
from thermafield.core.wording import listed


def require_among(choices: Collection[str], name: str, family: str) -> None:
    if name not in choices:
        remedy = f"{did_you_mean(name, choices)} The choices are {', '.join(choices)}."
        raise InputError(f"There is no {family} called {name!r}.", remedy.strip())


def look_up(homes: Mapping[str, str], name: str, family: str) -> Any:
    """The object that `homes` lists under `name`, as "package.module:Object"."""
    require_among(homes, name, family)
    return pkgutil.resolve_name(homes[name])


def create(homes: Mapping[str, str], name: str, family: str, settings: Mapping[str, Any]) -> Any:
    """An instance of the class that `homes` lists under `name`."""
    method = look_up(homes, name, family)
    known = inspect.signature(method).parameters
    passes_on = any(parameter.kind is parameter.VAR_KEYWORD for parameter in known.values())
    for setting in settings:
        if setting not in known and not passes_on:
            raise InputError(f"{name} has no setting {setting!r}.", f"It has {listed(known) or 'none'}.")
    return method(**settings)
