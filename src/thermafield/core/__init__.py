"""The site, its geometry, the readings' schema, units and errors."""
