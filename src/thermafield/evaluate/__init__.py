"""Holdouts, backtests and metrics."""
