"""Time series mathematics, on plain arrays."""
