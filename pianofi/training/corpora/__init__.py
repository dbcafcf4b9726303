"""Readers of the public training sets."""
