"""Sentences about a house with walls."""

from collections.abc import Mapping, Sequence

from thermafield.text.phrases import in_compartment


def by_compartment(said: Mapping[str, Sequence[str]]) -> list[str]:
    """Each compartment's sentences in turn, each with that one's name before it, so that it can stand alone."""
    return [in_compartment(name, sentence) for name, sentences in said.items() for sentence in sentences]
