"""Decoding recordings and turning them into spectra."""
