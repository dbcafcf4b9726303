import io

import numpy as np
import pretty_midi
import pytest
from hypothesis import given
from strategies import random_grid, random_notes, rngs

from pianofi.score import notes as nt
from pianofi.score.harmony import Key
from pianofi.score.midi import to_midi
from pianofi.score.performance import Performance


def written(grid, notes, key=Key(0, False)):  # noqa: B008
    last = nt.make_notes([grid.step_count - 1], [grid.step_count], [30])
    return pretty_midi.PrettyMIDI(io.BytesIO(to_midi(Performance(notes, last, np.array([[0.5, 4]]), grid, key))))


@given(rngs)
def test_another_reader_finds_our_notes_beats_and_bars(rng):
    grid = random_grid(rng)
    notes = random_notes(rng, grid, 1)
    midi = written(grid, notes)
    assert [track.name for track in midi.instruments] == ["Right hand", "Left hand"]
    read = sorted((note.start, note.pitch, note.velocity) for note in midi.instruments[0].notes)
    assert np.allclose(
        read, np.column_stack([grid.seconds(notes["onset"]), notes["pitch"], notes["velocity"]]), atol=1.1e-3
    )
    for found, planted in [
        (midi.get_beats(), grid.edges[:-1]),
        (midi.get_downbeats(), grid.edges[grid.bar_edges[:-1]]),
    ]:
        assert np.allclose(found[found > grid.edges[0] - 2e-3], planted, atol=2e-3)


def test_no_drift_after_an_hour():
    grid = random_grid(np.random.default_rng(1), beats=9000)
    step = grid.step_count - 6
    note = written(grid, nt.make_notes([step], [step + 1], [60])).instruments[0].notes[0]
    assert grid.edges[-1] > 3600
    assert note.start == pytest.approx(grid.seconds(step), abs=1e-4)


@pytest.mark.parametrize("tonic", range(12))
@pytest.mark.parametrize("minor", [False, True])
def test_keys_are_named_and_signed(tonic, minor):
    key, grid = Key(tonic, minor), random_grid(np.random.default_rng(0))
    assert written(grid, nt.make_notes([0], [1], [60]), key).key_signature_changes[0].key_number == tonic + 12 * minor
    assert pretty_midi.key_name_to_key_number(str(key)) == tonic + 12 * minor
    degrees = [0, 2, 3, 5, 7, 8, 10] if minor else [0, 2, 4, 5, 7, 9, 11]
    assert np.flatnonzero(np.roll(key.scale, -tonic)).tolist() == degrees
