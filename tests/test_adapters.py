"""From a manifest through curation and LoRA to a cover, and self-training."""

import csv
import json
import shutil

import numpy as np
import pytest
import torch
from conftest import DEMO, EXPERTS, run, write_wav

import pianofi
from pianofi.audio import SAMPLE_RATE
from pianofi.config import Config
from pianofi.files import sha256_of
from pianofi.nn.weights import read_tensors, write_tensors
from pianofi.score import notes as nt
from pianofi.score.harmony import Key
from pianofi.score.midi import to_midi
from pianofi.score.performance import Performance
from pianofi.training.band.demo import ODE_TO_JOY, play
from pianofi.training.split import held_out
from pianofi.workflows.adapters import Lora, train_adapter
from pianofi.workflows.self_training import verdict


@pytest.fixture(scope="module")
def root(renderer, tmp_path_factory):
    """A pianist whose left hand plays one root a bar, curated beside a broken pair and a repeated one."""
    root, rows = tmp_path_factory.mktemp("own"), ["song,cover,genre,split"]
    for index, (bpm, semitones) in enumerate([(104, -3), (126, 4), (112, 1)]):
        piece = ODE_TO_JOY.piece(bpm).transposed(semitones).excerpt(0, 40)
        write_wav(root / f"songs/{index}.wav", play(piece, renderer, seed=index))
        beats = np.arange(0, 40, 4)
        left = nt.make_notes(4 * beats, 4 * beats + 16, 36 + piece.basses[beats])
        cover = Performance(nt.transpose(piece.melody, 12), left, np.empty((0, 2)), piece.grid, Key(0, False))
        (root / f"songs/{index}.mid").write_bytes(to_midi(cover))
        rows.append(f"songs/{index}.wav,songs/{index}.mid,Classical,{'validation' if index == 2 else 'train'}")
    (root / "=broken.mid").write_text("not MIDI")
    shutil.copy(root / "songs/0.mid", root / "copy.mid")
    (root / "pairs.csv").write_text(
        "\n".join([*rows, "songs/0.wav,=broken.mid", "songs/0.wav,copy.mid", "gone.mp3,copy.mid"])
    )
    assert (
        "3 kept, 2 rejected, 1 duplicate"
        in run("data", "curate", root / "cache", root / "pairs.csv", "--jobs", 2).stdout
    )
    return root


def test_curation_records_its_reasons_and_resumes(root):
    with (root / "cache/pairs.csv").open(encoding="utf-8-sig") as file:
        reasons = [row["reason"] for row in csv.DictReader(file) if row["status"] == "rejected"]
    assert reasons == ["cover: not a MIDI file", "song: no such file"]
    assert len(json.loads((root / "cache/genres.json").read_text())["genres"]["classical"]) == 3
    first, *others = sorted((root / "cache").glob("*/pair/*.npz"))
    stamps = [path.stat().st_mtime_ns for path in others]
    first.unlink()
    assert run("data", "curate", root / "cache", root / "pairs.csv").exit_code == 0
    assert first.exists()
    assert [path.stat().st_mtime_ns for path in others] == stamps


@pytest.mark.parametrize("expert", EXPERTS)
def test_an_adapter_learns_the_pianists_way(root, studio, expert):
    result = run(
        "train",
        expert,
        root / "cache",
        root / "adapters/mine",
        "--lora",
        "--steps",
        24,
        "--rate",
        0.02,
        "--genre",
        "classical",
    )
    losses = json.loads(result.stdout.splitlines()[-2])["held_out_loss"]
    assert losses["adapted"] < 0.8 * losses["base"]
    own = pianofi.Pianofi(adapters=root / "adapters", expert=expert, end=17)
    adapted, plain = own.cover(DEMO, adapter="mine"), own.cover(DEMO)
    assert len(adapted.left_hand) < 0.6 * len(plain.left_hand)
    assert plain.midi == studio.cover(DEMO, expert=expert, end=17).midi
    assert f"mine/{expert}" in adapted.provenance["weights"].keys() - plain.provenance["weights"].keys()


def test_calibrated_priors_and_the_adapter_make_a_cover(root):
    (root / "own.toml").write_text('adapters = "adapters"\nadapter = "mine"')
    arguments = ["--config", root / "own.toml", "--cache", root / "candidates", "-o", root / "priors.toml"]
    assert run("calibrate", root / "songs", *arguments).exit_code == 0
    cover = pianofi.cover(DEMO, config=root / "priors.toml", adapters=root / "adapters", adapter="mine", end=17)
    assert len(cover.left_hand) < 0.6 * len(pianofi.cover(DEMO, end=17).left_hand)


def test_an_adapter_outlives_new_weights_and_refuses_another_base(root, tmp_path):
    shutil.copytree(root / "adapters", adapters := tmp_path / "adapters")
    for name in ("amt-apc", "notes"):
        tensors = read_tensors(adapters / f"mine/{name}.safetensors")[0]
        write_tensors(tmp_path / f"{name}.safetensors", {key: value * 0.9 for key, value in tensors.items()})
    options = {"expert": "amt-apc", "adapters": adapters, "adapter": "mine", "end": 9}
    assert pianofi.cover(DEMO, **options).midi == pianofi.cover(DEMO, weights=tmp_path, **options).midi
    shutil.copy(tmp_path / "amt-apc.safetensors", adapters / "mine")
    with pytest.raises(pianofi.UsageError, match="trained on another amt-apc"):
        pianofi.cover(DEMO, **options)
    for name, cause in (("other", "unknown adapter"), ("../mine", "pattern")):
        with pytest.raises(pianofi.UsageError, match=cause):
            pianofi.cover(DEMO, adapter=name)


def test_a_killed_adapter_resumes_to_the_same_file(root, tmp_path, monkeypatch):
    def trained(name, report=print, **lora):
        return train_adapter("picogen", root / "cache", tmp_path / name, Lora(**lora), Config(), 4, False, report)

    def kill(_):
        raise KeyboardInterrupt

    monkeypatch.setattr("pianofi.workflows.adapters.CHECKPOINT_EVERY", 2)
    monkeypatch.setattr("pianofi.workflows.adapters.VALIDATION_BATCHES", 1)
    with pytest.raises(KeyboardInterrupt):
        trained("killed", kill)
    assert torch.load(tmp_path / "killed/picogen/checkpoint.pt")["step"] == 2
    assert trained("killed").read_bytes() == trained("whole").read_bytes()
    for lora, cause in (
        ({"rank": 4}, "other data, weights or settings"),
        ({"targets": ("x",)}, "no layer"),
        ({"genre": "jazz"}, "jazz"),
    ):
        with pytest.raises(pianofi.UsageError, match=cause):
            trained("whole", **lora)


@pytest.mark.parametrize("expert", EXPERTS)
def test_the_shipped_adapter_fits_the_shipped_weights(studio, expert):
    assert (
        studio.cover(DEMO, expert=expert, end=9, adapter="ballad").midi != studio.cover(DEMO, expert=expert, end=9).midi
    )


def test_self_training_writes_weights_only_if_they_are_better(ode, tmp_path):
    wanted = ["train", "validation", "validation"]
    for cut in range(200):
        path = write_wav(
            tmp_path / f"songs/{cut}.wav", ode[1][: (22 if wanted[0] == "train" else 6) * SAMPLE_RATE + cut]
        )
        if held_out(sha256_of(path)[:16]) != wanted[0]:
            path.unlink()
        elif not (wanted := wanted[1:]):
            break
    arguments = ["self-train", tmp_path / "run", tmp_path / "songs", "--experts", "amt-apc", "--steps", 2, "--jobs", 1]
    assert run(*arguments, "--confidence", 0.2).exit_code == 0
    report = json.loads((tmp_path / "run/report.json").read_text())
    assert (report["validation_songs"], report["confident"]) == (2, 1)
    assert (tmp_path / "run/amt-apc.safetensors").exists() == report["amt-apc"]["kept"]
    assert "other weights or settings" in run(*arguments).stderr


def test_a_gain_must_be_clear_and_not_from_playing_more():
    before = np.array([[0.5, 8], [0.4, 8], [0.6, 8]])
    changes = ([0.02, 0], [[0.3, 0], [-0.1, 0], [-0.1, 0]], [0.1, 4], [0, 0])
    assert [verdict(before, before + change)["kept"] for change in changes] == [True, False, False, False]
