"""Store the spectra and decays of a soundfont's 88 piano keys: python tools/make_piano_keys.py FluidR3_GM.sf2"""

import sys
from pathlib import Path

import numpy as np
import soxr

from pianofi.audio import SAMPLE_RATE
from pianofi.audio.synth import Synth
from pianofi.metrics.chroma import AGES, CHROMA_RATE, HOP, KEY_SPECTRA, LONGEST, power_frames
from pianofi.score.notes import HIGHEST_KEY, LOWEST_KEY, make_notes

synth = Synth([Path(sys.argv[1])], 2 * SAMPLE_RATE)
spectra, decays = [], []
for pitch in range(LOWEST_KEY, HIGHEST_KEY + 1):
    played = synth.play(make_notes([1 / CHROMA_RATE], [99], [pitch], 80), 2 * HOP * (LONGEST + 1))
    power = next(power_frames(soxr.resample(played, synth.rate, SAMPLE_RATE)))[:LONGEST].numpy()
    stored = np.stack([power[age : age + 3].sum(0) for age in AGES])
    spectra.append(np.rint(10 * np.log10(stored / stored.sum(1, keepdims=True) + 1e-7)))
    decays.append(power.sum(1))
np.savez_compressed(KEY_SPECTRA, spectra_db=np.array(spectra, np.int8), decay=np.array(decays, np.float32))
