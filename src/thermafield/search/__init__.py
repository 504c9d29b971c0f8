"""Optimisers that share one ask-and-tell interface."""
