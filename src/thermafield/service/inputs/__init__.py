"""The ways in which readings arrive."""
