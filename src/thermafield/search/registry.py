"""The searches, by name."""

from thermafield.core.registry import look_up
from thermafield.search.base import Search

SEARCHES = {
    "grey-wolf": "thermafield.search.grey_wolf:GreyWolf",
    "particle-swarm": "thermafield.search.particle_swarm:ParticleSwarm",
    "random": "thermafield.search.random_search:RandomSearch",
}


def search_named(name: str) -> type[Search]:
    method: type[Search] = look_up(SEARCHES, name, "search method")
    return method
