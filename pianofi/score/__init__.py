"""Symbolic music: notes, the beat grid, harmony, hands and MIDI."""
