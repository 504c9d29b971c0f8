"""Flags, alignment and gap filling."""
