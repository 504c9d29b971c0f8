"""From an MQTT topic and payload to readings. Each preset is only a filled-in mapping."""

import re
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import Annotated, Any

from pydantic import BeforeValidator, field_validator, model_validator
from pydantic_core import from_json

from thermafield.core.settings import Settings
from thermafield.service.inputs.readings import RefusalError, parse_time

LARGEST_PAYLOAD = 64 * 1024
WHOLE_PAYLOAD = "."

_ABSENT = object()
_PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
_DECODED_TEMPERATURES = ("temperature", "air_temperature", "temperature_1", "TempC_SHT", "temp")
_DECODED_HUMIDITIES = ("humidity", "relative_humidity", "relative_humidity_2", "Hum_SHT")
# ESPHome's payload does not say what it measures, so only the name can keep -67 dBm from becoming a frost.
_OTHER_QUANTITIES = """humid moist signal rssi wifi uptime batt volt power energy pressure lux illumin light
    co2 eco2 tvoc vpd heap memory loop speed wind_ rain distance flow_rate weight conductivity count"""
_SHORT_QUANTITIES = "ec ph uv current level flow"
"""Only as a name's last word, for "flower_bench" and "level_2" are places."""
_OTHER_TEMPERATURES = "dew cpu internal chip"
_WORD_STARTS = ("", "*[_-]")

PRESETS: dict[str, dict[str, Any]] = {
    "zigbee2mqtt": {
        "topic": "zigbee2mqtt/#device",
        "sensor": "{device}",
        "time": "last_seen",
        "skip": ["*/bridge/*", "*/availability", "*/set", "*/set/*", "*/get", "*/get/*"],
        "repeats_itself": True,
    },
    "tasmota": {
        "topic": "tele/+device/SENSOR",
        "each": True,
        "sensor": ["{Id}", "{device}/{key}"],
        "temperature": "Temperature",
        "humidity": "Humidity",
        "time": "Time",
        "unit": "TempUnit",
        "skip": ["*/ESP32"],
    },
    "esphome": {
        "topic": "+node/sensor/+name/state",
        "sensor": "{node}/{name}",
        "temperature": WHOLE_PAYLOAD,
        # `keep` fits topics only, so a chip's temperature is still skipped by the name that it is then given.
        "keep": ["*/sensor/*temp/state", "*/sensor/*temperature/state"],
        "skip": [
            *(f"*/sensor/{start}{word}*/state" for word in _OTHER_QUANTITIES.split() for start in _WORD_STARTS),
            *(f"*/sensor/{start}{word}/state" for word in _SHORT_QUANTITIES.split() for start in _WORD_STARTS),
            *(f"*/{start}{word}*" for word in _OTHER_TEMPERATURES.split() for start in _WORD_STARTS),
        ],
    },
    "things-stack": {
        "topic": "v3/+/devices/+device/up",
        "sensor": "{device}",
        "temperature": [
            "uplink_message.normalized_payload.0.air.temperature",
            *(f"uplink_message.decoded_payload.{name}" for name in _DECODED_TEMPERATURES),
        ],
        "humidity": [
            "uplink_message.normalized_payload.0.air.relativeHumidity",
            *(f"uplink_message.decoded_payload.{name}" for name in _DECODED_HUMIDITIES),
        ],
        "time": ["uplink_message.received_at", "received_at"],
        "require": "uplink_message.frm_payload",
        "reject": "simulated",
    },
    "chirpstack": {
        "topic": "application/+/device/+device/event/up",
        "sensor": ["{deviceInfo.deviceName}", "{device}"],
        "temperature": [f"object.{name}" for name in _DECODED_TEMPERATURES],
        "humidity": [f"object.{name}" for name in _DECODED_HUMIDITIES],
        "time": "time",
        "require": "data",
    },
}

ONE_OR_SEVERAL = BeforeValidator(lambda given: [given] if isinstance(given, str) else given)
Choices = Annotated[tuple[str, ...], ONE_OR_SEVERAL]


class Source(Settings):
    """Paths such as "object.temperature" lead into a JSON payload. Of several, the first that is there counts."""

    topic: str
    """An MQTT filter whose wildcards may have names, as in "tele/+device/SENSOR"."""
    sensor: Choices
    """Text in which {name} is a wildcard of the topic or a path in the payload."""
    site: str | None = None
    """Text like that of `sensor`."""
    temperature: Choices = ("temperature",)
    humidity: Choices = ("humidity",)
    time: Choices = ()
    unit: str = "C"
    """C, F or a path."""
    each: bool = False
    """Every object in the payload is a sensor of its own, and {key} is its key."""
    require: Choices = ()
    reject: Choices = ()
    skip: Choices = ()
    """Shell patterns of topics and sensor names to pass over, but for those in `keep`."""
    keep: Choices = ()
    repeats_itself: bool = False
    """The sender publishes its last payload again when it restarts, though the sensor said nothing."""

    @model_validator(mode="before")
    @classmethod
    def _fill_from_preset(cls, given: Any) -> Any:
        if not isinstance(given, dict) or "preset" not in given:
            return given
        if (preset := str(given["preset"]).casefold()) not in PRESETS:
            raise ValueError(f"the presets are {', '.join(PRESETS)}")
        return PRESETS[preset] | {key: value for key, value in given.items() if key != "preset"}

    @field_validator("topic")
    @classmethod
    def _is_a_filter(cls, topic: str) -> str:
        level = r"(\+\w*|[^/+#]*)"
        if not topic or not re.fullmatch(rf"({level}/)*({level}|#\w*)", topic):
            raise ValueError("+ must start a level of the topic, and # the last one")
        return topic

    @property
    def filter(self) -> str:
        return re.sub(r"([+#])\w*", r"\1", self.topic)

    def match(self, topic: str) -> dict[str, str] | None:
        """What the named wildcards stand for, or None if this topic is not for this source."""
        levels, wanted, named = topic.split("/"), self.topic.split("/"), {}
        if wanted[-1].startswith("#") and len(levels) > len(wanted):
            levels[len(wanted) - 1 :] = ["/".join(levels[len(wanted) - 1 :])]
        if len(levels) != len(wanted):
            return None
        for level, pattern in zip(levels, wanted, strict=True):
            if pattern.startswith(("+", "#")):
                named[pattern[1:]] = level
            elif level != pattern:
                return None
        return None if self._skips(topic) else named

    def readings(self, named: dict[str, str], payload: bytes, now: float) -> Iterator[dict[str, Any]]:
        """Each has a time only if the payload gives one that can be trusted. Raises `RefusalError`."""
        message = self._decoded(payload)
        for path in self.require:
            if _first([message], [path]) in (_ABSENT, None, ""):
                raise RefusalError(f"It has no {path}, so its values were not measured.")
        for path in self.reject:
            if _first([message], [path]) not in (_ABSENT, None, "", False):
                raise RefusalError(f"It is marked {path}.")
        if self.require and not self.each and _first([message], self.temperature) is _ABSENT:
            raise RefusalError("It holds no temperature. Check the device's decoder, and this source's `temperature`.")
        parts = message.items() if self.each and isinstance(message, dict) else [("", message)]
        for key, part in parts:
            if (temperature := _first([part], self.temperature)) is _ABSENT:
                continue
            scopes = [named | {"key": key}, part, message]
            if (sensor := _filled(self.sensor, scopes)) is None:
                raise RefusalError("It does not hold the sensor's name.")
            if self._skips(sensor):
                continue
            unit = self.unit if self.unit in ("C", "F") else _first([part, message], [self.unit])
            reading = {
                "sensor": sensor,
                "site": self.site and (_filled([self.site], scopes) or self.site),
                "temperature": temperature,
                "humidity": _first([part], self.humidity),
                "unit": unit,
                "time": _trusted_time(_first([part, message], self.time), now),
            }
            yield {name: value for name, value in reading.items() if value is not _ABSENT}

    def _decoded(self, payload: bytes) -> Any:
        if len(payload) > LARGEST_PAYLOAD:
            raise RefusalError(f"It is larger than {LARGEST_PAYLOAD // 1024} kB.")
        if self.temperature == (WHOLE_PAYLOAD,):
            return payload.decode(errors="replace")
        try:
            return from_json(payload or b"{}")
        except ValueError:
            raise RefusalError("It is not JSON.") from None

    def _skips(self, name: str) -> bool:
        def among(patterns: tuple[str, ...]) -> bool:
            return any(fnmatchcase(name.casefold(), pattern.casefold()) for pattern in patterns)

        return among(self.skip) and not among(self.keep)


def _first(scopes: list[Any], paths: tuple[str, ...] | list[str]) -> Any:
    for path in paths:
        for found in scopes:
            with suppress(KeyError, IndexError, TypeError, ValueError):
                for key in filter(None, path.split(".")):
                    found = found[int(key)] if isinstance(found, list) else found[key]
                return found
    return _ABSENT


def _filled(templates: tuple[str, ...] | list[str], scopes: list[Any]) -> str | None:
    for template in templates:
        if all(type(_first(scopes, [path])) in (str, int) for path in _PLACEHOLDER.findall(template)):
            return _PLACEHOLDER.sub(lambda found: str(_first(scopes, [found[1]])), template)
    return None


def _trusted_time(given: object, now: float) -> object:
    """A device's clock may have no zone, be unset, or run ahead. The time of arrival is better than any of those."""
    try:
        return parse_time(given, now, zone=None)
    except RefusalError:
        return _ABSENT
