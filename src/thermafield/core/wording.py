"""Counts and lists of names, as they stand in a sentence."""

from collections.abc import Iterable


def amount(count: int, noun: str) -> str:
    """Such as "1 sensor" or "1,200 readings"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Iterable[str], most: int = 12) -> str:
    """Such as "A, B and C", each name once. Past `most` names, the last place goes to "5 more"."""
    shown = list(dict.fromkeys(names))
    if len(shown) > most:
        kept = max(1, most - 1)
        shown = [*shown[:kept], f"{len(shown) - kept} more"]
    return f"{', '.join(shown[:-1])} and {shown[-1]}" if len(shown) > 1 else "".join(shown)
