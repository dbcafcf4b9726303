"""Etude: dense notes are extracted and laid on the beat grid, and a decoder arranges them bar by bar."""
