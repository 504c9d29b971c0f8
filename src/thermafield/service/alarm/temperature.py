"""Frost and heat now, and frost ahead."""

from dataclasses import dataclass

from thermafield.core.units import TemperatureDisplay
from thermafield.service.alarm.incidents import ACKNOWLEDGEMENT_HOLDS, Calm, Finding, Incident, Kind, Raised, Unsure
from thermafield.service.alarm.scene import Scene, listed
from thermafield.service.analysis.results import Extreme

THE_MAP = ""
"""Stands among an incident's witnesses for the places between the sensors."""
WAIT_FOR_LOST_WITNESS = 12 * 3600.0
WITHIN_MARGIN_CLEARS_AFTER = 6 * 3600.0


@dataclass(frozen=True)
class _Side:
    """Frost, or its mirror image. Times `sign`, lower is always worse."""

    sign: int
    title: str
    past: str
    safe: str


_SIDES = {Kind.FROST: _Side(1, "Frost", "below", "above"), Kind.HEAT: _Side(-1, "Heat", "above", "below")}


def judge_threshold(scene: Scene, kind: Kind, incident: Incident | None) -> Finding:
    """Measured values decide by themselves. The map can only add a place that no sensor sees."""
    side, say = _SIDES[kind], scene.display.level_text
    frost = kind is Kind.FROST
    threshold = scene.thresholds.frost if frost else scene.thresholds.heat
    worst = {
        name: min(track.value, track.lowest) if frost else max(track.value, track.highest)
        for name, track in scene.trusted.items()
    }
    mapped = scene.picture and (scene.picture.coldest if frost else scene.picture.warmest)
    if mapped and mapped.threshold != threshold:
        mapped = None

    def headroom(value: float) -> float:
        return side.sign * (value - threshold)

    past = sorted((name for name in worst if headroom(worst[name]) < 0), key=lambda name: headroom(worst[name]))
    likely = mapped if mapped and mapped.chance > 0.5 else None
    if past or likely:
        sentences = []
        if past:
            sentences.append(f"{past[0]} reads {say(worst[past[0]])}, {side.past} the limit of {say(threshold)}.")
        if len(past) > 1:
            sentences.append(f"{listed(past[1:])} {'is' if len(past) == 2 else 'are'} {side.past} it too.")
        if likely and not past:
            sentences.append(f"No sensor is {side.past} the limit of {say(threshold)}, but part of the crop likely is.")
        if likely:
            sentences.append(_estimate(likely, scene.display))
        return Raised(side.title, " ".join(sentences), frozenset(past or [THE_MAP]))
    if incident is None:
        return Unsure()
    if not worst:
        if scene.watched:
            return Unsure("No sensor is reporting, so it is not known whether this is over.")
        return Calm("No sensor is being watched any more.", scene.now)

    expected = {name for name in incident.witnesses if name in scene.watched or (name == THE_MAP and not mapped)}
    lost = listed(sorted(name or "the map" for name in expected - worst.keys()))
    since_raised = scene.now - incident.raised
    if lost and since_raised < WAIT_FOR_LOST_WITNESS:
        return Unsure(f"It is not known whether this is over: there is no sound reading from {lost}.")
    nearest = min([*worst.values(), *([mapped.value] if mapped else [])], key=headroom)
    if headroom(nearest) < scene.settings.margin and since_raised < WITHIN_MARGIN_CLEARS_AFTER:
        return Unsure(f"It is {say(nearest)}, still close to the limit of {say(threshold)}.")
    # Only new readings from those that showed it count towards the hold, never the mere passing of time.
    times = [scene.trusted[name].time for name in expected & worst.keys()]
    as_of = min(times) if times else max(track.time for track in scene.trusted.values())
    text = f"It is {say(nearest)}, {side.safe} the limit of {say(threshold)} again."
    return Calm(
        f"{text} There is still no sound reading from {lost}." if lost else text, as_of, scene.settings.clear_after
    )


def judge_forecast(scene: Scene, incident: Incident | None, frost_now: bool) -> Finding:
    tonight = scene.tonight
    if frost_now:
        # The frost alert has taken over, and its reminders are enough.
        if incident:
            incident.notified = scene.now
        return Unsure()
    if tonight and tonight.warn:
        return Raised("Frost forecast", tonight.sentence)
    if tonight:
        return Calm(f"Frost is no longer expected. {tonight.sentence}", tonight.time, 2 * scene.settings.clear_after)
    if incident and scene.now - incident.raised > ACKNOWLEDGEMENT_HOLDS:
        return Calm("The night that it was about has passed. There is no newer outlook.", scene.now)
    return Unsure()


def _estimate(extreme: Extreme, display: TemperatureDisplay) -> str:
    low, high = (f"{display.level(bound):z.1f}" for bound in (extreme.low, extreme.high))
    return f"The map puts {extreme.place} at {display.level_text(extreme.value)} (between {low} and {high})."
