"""A simulated solar greenhouse, for the demo and for tests that need the true field."""
