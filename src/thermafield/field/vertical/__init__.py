"""Vertical models: from the canopy's temperature to that of the air above and below it."""
