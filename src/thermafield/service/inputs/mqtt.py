"""The link to an MQTT broker. A message is acknowledged only once its readings are on the disk."""

import logging
import math
import queue
import ssl
import threading
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion

from thermafield.core.errors import InputError
from thermafield.service.config import Config, Mqtt
from thermafield.service.house import Clock, House, Houses, StorageError
from thermafield.service.inputs.mapping import Source
from thermafield.service.inputs.readings import CLOCK_SLACK, RefusalError, Value

MOST_WAITING = 50_000
_MOST_TOPICS = 10_000
_BACKLOG_ARRIVES_WITHIN = 5.0
_RETRY_SECONDS = 1.0

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Arrival:
    connection: int
    mid: int
    qos: int
    values: list[tuple[House, list[Value]]]


class Broker:
    def __init__(self, settings: Mqtt, config: Config, houses: Houses, identity: str, clock: Clock) -> None:
        for source in settings.sources:
            if "{" not in (source.site or ""):
                try:
                    houses.named(source.site)
                except RefusalError:
                    remedy = f"Set its `site` to one of: {', '.join(houses)}."
                    raise InputError(f"The MQTT source {source.topic!r} has no site here.", remedy) from None
        self.status = "Connecting."
        self.connected = False
        self.connection = 0
        """Counts up with each new connection."""
        self._settings, self._silent_after, self._houses, self._clock = (
            settings,
            config.alerts.silent_after,
            houses,
            clock,
        )
        self._waiting: queue.Queue[_Arrival] = queue.Queue(MOST_WAITING)
        self._last_payloads: OrderedDict[str, tuple[int, float]] = OrderedDict()
        self._backlog_until, self._last_arrival = -math.inf, 0.0
        self._lookout: Client | None = None
        # The broker keeps this session, and with it what is published while the service is away.
        self.client = self._client(client_id=f"thermafield-{identity}", clean_session=False, manual_ack=True)
        self.client.on_connect = self._on_connect
        self.client.on_connect_fail = lambda *_: self._lost("It cannot be reached, or its certificate is not trusted.")
        self.client.on_disconnect = lambda *_: self.connected and self._lost("The connection was lost.")  # type: ignore[assignment]
        self.client.on_subscribe = self._on_subscribe
        self.client.on_message = self._on_message

    @contextmanager
    def linked(self) -> Iterator[None]:
        stop = threading.Event()
        writer = threading.Thread(target=self._write, args=(stop,), daemon=True)
        self._start(self.client)
        writer.start()
        try:
            yield
        finally:
            stop.set()
            writer.join()
            self.connected = False
            for client in filter(None, (self.client, self._lookout)):
                client.disconnect()
                client.loop_stop()

    def _write(self, stop: threading.Event) -> None:
        """Stores what arrives, many messages to a commit."""
        while not stop.is_set():
            try:
                arrivals = [self._waiting.get(timeout=0.2)]
            except queue.Empty:
                continue
            arrivals += [self._waiting.get() for _ in range(self._waiting.qsize())]
            if self._store(arrivals, stop):
                for arrival in arrivals:
                    if arrival.connection == self.connection:
                        self.client.ack(arrival.mid, arrival.qos)

    def _store(self, arrivals: list[_Arrival], stop: threading.Event) -> bool:
        by_house: dict[House, list[Value]] = {}
        for arrival in arrivals:
            for house, values in arrival.values:
                by_house.setdefault(house, []).extend(values)
        for house, values in by_house.items():
            while True:
                try:
                    for refusal in house.store(values).refused:
                        house.drop("MQTT", refusal.reason)
                    break
                except StorageError:
                    self._post_lookout()
                    if stop.wait(_RETRY_SECONDS):
                        return False
        if self._lookout:
            lookout, self._lookout = self._lookout, None
            lookout.disconnect()
            lookout.loop_stop()
        return True

    def _post_lookout(self) -> None:
        """A broker that gets no acknowledgements stops sending. A second link keeps the alarm seeing meanwhile."""
        if self._lookout is None:
            self._lookout = self._client()
            filters = [(source.filter, 0) for source in self._settings.sources]
            self._lookout.on_connect = lambda client, *_: client.subscribe(filters)  # type: ignore[assignment]
            self._lookout.on_message = lambda _, __, message: self._notice(message)  # type: ignore[assignment]
            self._start(self._lookout)

    def _client(self, **options: Any) -> Client:
        settings, client = self._settings, Client(CallbackAPIVersion.VERSION2, **options)
        client.suppress_exceptions = True
        client.reconnect_delay_set(1, 10)
        if settings.username:
            client.username_pw_set(settings.username, settings.password and settings.password.get_secret_value())
        if settings.encrypted:
            try:
                context = ssl.create_default_context(cafile=settings.ca_file)
                if settings.certificate:
                    context.load_cert_chain(settings.certificate, settings.key)
            except OSError:
                raise InputError("MQTT's certificate files cannot be read.", "They must be in PEM format.") from None
            client.tls_set_context(context)
        return client

    def _start(self, client: Client) -> None:
        client.connect_async(self._settings.host, self._settings.port or (8883 if self._settings.encrypted else 1883))
        client.loop_start()

    def _lost(self, reason: str) -> None:
        if reason != self.status:
            log.error("The MQTT broker: %s", reason)
        self.connected, self.status = False, reason

    def _on_connect(self, client: Client, _: Any, flags: Any, reason: Any, __: Any) -> None:
        if reason.is_failure:
            self._lost(f"It refused the connection: {reason}.")
            return
        now = self._clock()
        heard = max((track.heard for house in self._houses.values() for track in house.watched().values()), default=0)
        if flags.session_present and now - heard > CLOCK_SLACK:
            self._backlog_until = now + _BACKLOG_ARRIVES_WITHIN
        self.connection += 1
        self.connected, self.status = True, "Subscribing." if self._settings.sources else "Connected."
        if self._settings.sources:
            client.subscribe([(source.filter, 1) for source in self._settings.sources])

    def _on_subscribe(self, _: Client, __: Any, ___: int, reasons: Any, ____: Any) -> None:
        if any(reason.is_failure for reason in reasons):
            self.status = "Connected, but the broker refused a subscription."
            log.error("The MQTT broker refused a subscription.")
        elif self.status == "Subscribing.":
            self.status = "Connected."

    def _on_message(self, _: Client, __: Any, message: MQTTMessage) -> None:
        try:
            values = self._notice(message)
        except Exception:
            # It must still be acknowledged, or it would come back for ever and hold up the rest.
            log.exception("An MQTT message could not be read.")
            values = []
        try:
            self._waiting.put_nowait(_Arrival(self.connection, message.mid, message.qos, values))
        except queue.Full:
            # Left unacknowledged, so a broker that kept it sends it again on the next connection.
            for house, _unsaved in values:
                house.drop(message.topic, "Too many messages are waiting to be saved.")

    def _notice(self, message: MQTTMessage) -> list[tuple[House, list[Value]]]:
        # Two messages never share a time of arrival, or the second would count as a repeat.
        now = self._clock()
        self._last_arrival = self._last_arrival + 0.002 if 0 <= self._last_arrival + 0.002 - now < 60 else now
        noticed = []
        for source in self._settings.sources:
            if (named := source.match(message.topic)) is None:
                continue
            house = self._houses.get(source.site or "") or next(iter(self._houses.values()))
            try:
                readings = list(source.readings(named, message.payload, now))
                if any("time" not in reading for reading in readings):
                    self._require_new(source, message, now)
                for reading in readings:
                    house = self._houses.named(reading["site"])
                    values, refused = house.notice([(0, {"time": self._last_arrival} | reading)])
                    noticed.append((house, values))
                    for refusal in refused:
                        house.drop(message.topic, refusal.reason)
            except RefusalError as refusal:
                house.drop(message.topic, str(refusal))
        return noticed

    def _require_new(self, source: Source, message: MQTTMessage, now: float) -> None:
        """A payload with no time is stamped on arrival, which must not make a dead sensor look alive."""
        payload = hash(bytes(message.payload))
        before, seen = self._last_payloads.pop(message.topic, (None, -math.inf))
        stale = payload == before and (message.dup or (source.repeats_itself and now - seen > self._silent_after))
        self._last_payloads[message.topic] = (payload, seen if stale or message.retain else now)
        if len(self._last_payloads) > _MOST_TOPICS:
            self._last_payloads.popitem(last=False)
        if message.retain or (message.qos and now < self._backlog_until):
            raise RefusalError("The broker had kept it, and it has no time, so its age is unknown.")
        if stale:
            raise RefusalError("It repeats the last message and has no time, so it may be old.")
