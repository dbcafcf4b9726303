"""Decoding recordings and turning them into spectra."""

SAMPLE_RATE = 16000  # Hz, of all decoded audio
