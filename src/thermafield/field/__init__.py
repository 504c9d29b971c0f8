"""Reconstructors: from readings at sensors to the temperature everywhere."""
