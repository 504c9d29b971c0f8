"""The two papers' procedures, arranged from library functions."""
