"""Corpora, the band renderer, prepared clips and the training loop."""
