"""Variograms, covariances and kriging, on plain arrays."""
