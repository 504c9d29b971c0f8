"""Random search: what any cleverer method has to beat at the same budget."""

from thermafield.core.arrays import Floats
from thermafield.search.base import Search


class RandomSearch(Search):
    def _move(self, losses: Floats) -> Floats:
        return self._scattered()
