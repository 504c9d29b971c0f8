"""The "customized" upload of Ecowitt gateways: a form with temperatures in °F."""

import hashlib
from contextlib import suppress
from datetime import UTC
from typing import Any
from urllib.parse import parse_qsl

from thermafield.service.inputs.readings import OUTSIDE, RefusalError, parse_time

# The sensor's name, with the fields that hold its temperature and humidity.
_CHANNELS = {
    "indoor": ("tempinf", "humidityin"),
    OUTSIDE: ("tempf", "humidity"),
    **{f"ch{number}": (f"temp{number}f", f"humidity{number}") for number in range(1, 9)},
    **{f"probe{number}": (f"tf_ch{number}", "") for number in range(1, 9)},
}


def ecowitt_readings(body: bytes, now: float) -> list[dict[str, Any]]:
    form = dict(parse_qsl(body.decode(errors="replace"), keep_blank_values=True))
    # Two gateways in one house both have a channel 1. Their keys tell them apart, but are never shown.
    gateway = hashlib.sha256(form.get("PASSKEY", "").encode()).hexdigest()[:4]
    time = now
    with suppress(RefusalError):
        time = parse_time(form.get("dateutc", "").replace(": ", ":"), now, UTC)
    return [
        {
            "sensor": name if name == OUTSIDE else f"{name}-{gateway}",
            "time": time,
            "temperature": form[temperature],
            "humidity": form.get(humidity) if humidity else None,
            "unit": "F",
        }
        for name, (temperature, humidity) in _CHANNELS.items()
        if temperature in form
    ]
