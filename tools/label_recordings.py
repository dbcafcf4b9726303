"""Label real recordings with published teacher models, for `pianofi data` to read.

Beside each SONG.ext this writes SONG.notes.npz (basic-pitch's onset and frame probabilities) and, with --beats,
SONG.beats (Essentia's beat times) where Essentia is confident and no annotation exists. Finished files are skipped.

Essentia is AGPL and basic-pitch does not install beside current numpy, so neither is a dependency of Pianofi.
Run this script in an environment of its own; docs/training.md has the commands.
"""

import argparse
import subprocess
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
import onnxruntime

AUDIO_SUFFIXES = {".opus", ".ogg", ".mp3", ".flac", ".wav", ".m4a"}
TEACHER_RATE, TEACHER_HOP, TEACHER_WINDOW = 22050, 256, 43844  # Hz, samples, samples
TEACHER_MARGIN = 12  # frames at each end of a window that lack context
LABEL_RATE = 50  # frames per second, as in pianofi.audio.spectrum
MIN_BEAT_CONFIDENCE = 1.5  # where Essentia's documentation starts to call its beats good


def read(path: Path, rate: int) -> np.ndarray:
    command = ["ffmpeg", "-v", "error", "-i", str(path), "-ac", "1", "-ar", str(rate), "-f", "f32le", "-"]
    return np.frombuffer(subprocess.run(command, capture_output=True, check=True).stdout, np.float32).copy()


def label_notes(session: onnxruntime.InferenceSession, path: Path, target: Path) -> None:
    samples = read(path, TEACHER_RATE)
    kept = TEACHER_WINDOW // TEACHER_HOP - 2 * TEACHER_MARGIN
    padded = np.pad(samples, (TEACHER_MARGIN * TEACHER_HOP, TEACHER_WINDOW))
    rolls = []
    for start in range(0, len(samples), kept * TEACHER_HOP):
        window = {session.get_inputs()[0].name: padded[None, start : start + TEACHER_WINDOW, None]}
        outputs = session.run(["StatefulPartitionedCall:2", "StatefulPartitionedCall:1"], window)
        rolls.append(np.stack(outputs)[:, 0, TEACHER_MARGIN : TEACHER_MARGIN + kept])
    seconds = np.arange(int(len(samples) / TEACHER_RATE * LABEL_RATE)) / LABEL_RATE
    onset, frame = np.concatenate(rolls, axis=1)[:, np.rint(seconds * TEACHER_RATE / TEACHER_HOP).astype(int)]
    np.savez(target, onset=(onset * 255).astype(np.uint8), frame=(frame * 255).astype(np.uint8))


def label_beats(path: Path, target: Path) -> None:
    from essentia.standard import RhythmExtractor2013

    _, beats, confidence, _, _ = RhythmExtractor2013(method="multifeature")(read(path, 44100))
    if confidence >= MIN_BEAT_CONFIDENCE:
        np.savetxt(target, beats, fmt="%.3f")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--beats", action="store_true", help="also label beats")
    arguments = parser.parse_args()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    model = distribution("basic-pitch").locate_file("basic_pitch/saved_models/icassp_2022/nmp.onnx")
    session = onnxruntime.InferenceSession(str(model), options)
    for path in sorted(p for folder in arguments.folders for p in folder.rglob("*")):
        notes, beats = path.with_suffix(".notes.npz"), path.with_suffix(".beats")
        if path.suffix.lower() in AUDIO_SUFFIXES and not notes.exists():
            if arguments.beats and not beats.exists():
                label_beats(path, beats)
            label_notes(session, path, notes)


if __name__ == "__main__":
    main()
