"""Measures of a cover: against the song, against a reference, and as piano music."""
