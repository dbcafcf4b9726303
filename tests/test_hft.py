"""The published network's loading, windows and chunks. tools/check_amt_apc.py checks its numbers."""

import os

import numpy as np
import pytest
import torch
from conftest import DEMO

import pianofi
from pianofi.config import Config
from pianofi.files import sha256_of
from pianofi.hft.inference import notes_of, rolls_of
from pianofi.hft.network import Hft, Size, load_checkpoint
from pianofi.listener.transcription import timed_notes
from pianofi.training.curation.pairs import Curator


class Payload:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


def small(chunk=4096):
    torch.manual_seed(0)
    return Hft(True, Size(8, 1, 8, chunk)).eval()


def test_checkpoints_load_strictly_and_run_no_code(tmp_path):
    state = Hft(styled=True).state_dict()
    assert (len(state), sum(each.numel() for each in state.values())) == (171, 5_752_862)
    plain = {name: value for name, value in state.items() if "_sv" not in name}
    for content, styled in ((state, True), (plain, False)):
        torch.save(content, tmp_path / "a.pth")
        digest = sha256_of(tmp_path / "a.pth")
        assert load_checkpoint(tmp_path / "a.pth").styled == styled
        assert sha256_of(tmp_path / "a.pth") == digest
    for content in (
        plain | {"extra": torch.zeros(1)},
        dict(list(plain.items())[1:]),
        torch.zeros(3),
        Payload(tmp_path / "ran"),
    ):
        torch.save(content, tmp_path / "a.pth")
        with pytest.raises(pianofi.UsageError, match=r"a\.pth: not"):
            pianofi.Pianofi(apc_checkpoint=tmp_path / "a.pth")
    assert not (tmp_path / "ran").exists()


def test_chunks_change_nothing_and_a_window_sees_only_its_margins(ode):
    samples, style = ode[1][: 600 * 256], np.full(24, 1 / 8, np.float32)
    whole = rolls_of(small(1 << 15), samples, style)
    assert whole.shape == (4, 601, 88)
    shorter = rolls_of(small(700), samples[: 550 * 256], style)
    assert np.allclose(shorter[:3, :512], whole[:3, :512], atol=1e-5)
    assert not np.allclose(shorter[:3, 512:], whole[:3, 512:551], atol=1e-5)


def test_decoding_as_published():
    onset, frame = np.zeros((2, 30, 88))
    onset[4:7, 39], onset[12, 39], onset[20, 50], frame[5:18, 39] = (0.2, 1, 0.6), 0.9, 0.4, 0.8
    assert timed_notes(onset, frame, np.full((30, 88), 70), 10).tolist() == [(0.525, 1.2, 60, 70), (1.2, 1.8, 60, 70)]


def test_the_settings_reach_the_expert_and_the_transcriber(monkeypatch, tmp_path, ode):
    """With a narrow network of the same design, biased to hold the notes that it strikes."""
    network, path = small(), tmp_path / "apc.pth"
    network.decoder.fc_mpe_time.bias.data += 9
    network.decoder.fc_onset_time.bias.data -= 0.5
    torch.save(network.state_dict(), path)
    monkeypatch.setattr("pianofi.hft.network.Hft.__init__.__defaults__", (network.size,))
    cover = pianofi.cover(DEMO, expert="amt-apc", apc_checkpoint=path, end=4)
    assert cover.provenance["weights"]["amt-apc"] == sha256_of(path)
    assert len(cover.left_hand)
    with pytest.raises(pianofi.UsageError, match="unknown adapter"):
        pianofi.cover(DEMO, expert="amt-apc", apc_checkpoint=path, adapter="ballad")
    notes = Curator(Config(amt_checkpoint=path)).transcribe(ode[1][:32000])
    assert len(notes)
    assert np.array_equal(notes, notes_of(network, ode[1][:32000]))
