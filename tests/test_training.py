import json
from collections import Counter

import corpora
import numpy as np
import pytest
import torch
from conftest import DEMO, EXPERTS, SOUNDFONT, write_wav
from device import CUDA, PretendedCuda
from typer.testing import CliRunner

import pianofi
from pianofi.cli.main import app
from pianofi.errors import UsageError
from pianofi.score.harmony import NO_CHORD, chord_of
from pianofi.services.picogen.recipe import PerformerRecipe
from pianofi.training.clips import load_clip, load_clips
from pianofi.training.corpora.lead_sheets import read_openewld
from pianofi.training.corpora.pianos import read_pop1k7, read_pop909
from pianofi.training.corpora.rwc import read_rwc
from pianofi.training.corpora.singing import notes_of_pitch_curve
from pianofi.training.corpus import Corpus
from pianofi.training.loop import Schedule, train
from pianofi.training.remix import Remixer
from pianofi.training.split import split_of
from pianofi.workflows import training

CPU = torch.device("cpu")


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    corpora.build(folder := tmp_path_factory.mktemp("corpora"))
    return folder


@pytest.fixture(scope="module")
def cache(root, ode):
    for split in ("train", "validation"):
        name = next(f"rock/{n}" for n in range(99) if split_of(f"real/rock/{n}") == split)
        path = write_wav(root / "real" / f"{name}.wav", ode[1])
    np.savetxt(path.with_suffix(".beats"), ode[0].grid.edges)
    np.savez(path.with_suffix(".notes.npz"), onset=np.zeros((900, 88), np.uint8), frame=np.zeros((900, 88), np.uint8))
    folders = [
        item for name in ("pop909", "pop1k7", "openewld", "rwc", "groove") for item in (f"--{name}", root / name)
    ]
    render = [
        "data",
        "render",
        root / "cache",
        "--soundfont",
        SOUNDFONT,
        "--pop909-cl",
        root / "cl",
        *folders,
        "--clips",
        10,
    ]
    assert "10 clips added" in run(*render)
    assert run(*render).split() == ["0", "clips", "added"] * 2
    run("data", "singing", root / "cache", "--ssvd", root / "ssvd")
    run("data", "recordings", root / "cache", root / "real")
    run("data", "augment", root / "cache")
    for make in ("tunes", "summaries", "pairs"):
        run("data", "listen", root / "cache", make)
    return root / "cache"


@pytest.mark.parametrize(
    "command",
    [["singing", "--ssvd"], ["singing", "--mir1k"], ["recordings"], ["render", "--soundfont", SOUNDFONT, "--rwc"]],
)
def test_a_corpus_that_is_not_there_is_refused(tmp_path, command):
    result = CliRunner().invoke(
        app, ["data", command[0], str(tmp_path / "cache"), *map(str, command[1:]), str(tmp_path)]
    )
    assert result.exit_code == 2 and "holds nothing" in result.stderr


def test_pop909_is_laid_on_the_corrected_bars(root):
    piece = next(read_pop909(root / "pop909", root / "cl"))
    assert np.allclose(piece.melody["onset"], corpora.PIECE.melody["onset"], atol=0.01)
    assert np.array_equal(piece.chords[:64], corpora.PIECE.chords)


def test_pop1k7_gets_its_top_voice_as_melody(root):
    (piece,) = read_pop1k7(root / "pop1k7")
    assert np.array_equal(piece.melody["pitch"], corpora.PIECE.melody["pitch"] + 12)
    assert (piece.chords[3], piece.chords[4], piece.basses[4]) == (NO_CHORD, chord_of(9, "min7"), 0)


def test_a_lead_sheet_with_a_pickup_and_a_tie(root):
    (piece,) = read_openewld(root / "openewld")
    assert [note[:3] for note in piece.melody[:3].tolist()] == [(8, 12, 60), (12, 28, 62), (28, 36, 65)]
    assert (piece.grid.metre, piece.chords[2], piece.chords[3]) == (3, NO_CHORD, chord_of(10, "7"))


def test_rwc_parts_and_chords(root):
    (band,) = read_rwc(root / "rwc")
    assert [part.role for part in band.parts] == ["lead", "bass", "drums"]
    assert band.chords[3:5].tolist() == [NO_CHORD, chord_of(10, "min7")]


def test_notes_are_found_through_vibrato():
    seconds = np.arange(150) / 100
    pitch = np.repeat([57, 59, 0], 50) + 0.6 * np.sin(2 * np.pi * 6 * seconds)
    notes = notes_of_pitch_curve(seconds, np.where(pitch > 1, 440 * 2 ** ((pitch - 69) / 12), 0))
    assert np.allclose(notes, [[0, 0.5, 57], [0.5, 1, 59]], atol=0.05)


def test_the_split_is_frozen():
    assert Counter(split_of(f"pop909/{n:03}") for n in range(1, 910)) == {"train": 802, "validation": 62, "adapter": 45}
    assert split_of("mir-1k/annar") == "validation"


def test_remixed_labels_point_at_the_sound(cache):
    remixer, rng = Remixer(cache, "train"), np.random.default_rng(0)
    peaks = []
    for example in (remixer.example(rng) for _ in range(40)):
        frames = np.flatnonzero((example["melody"] >= 0) & (example["melody"] < 88))
        here, beside = (
            example["power"][2 * frames, 0, 3 * (example["melody"][frames] + 12 + key) + 1] for key in (0, 1)
        )
        peaks += list(here > beside)
    assert len(peaks) > 1000
    assert np.mean(peaks) > 0.8


def test_no_variant_comes_from_a_held_out_song(cache):
    held_out = corpora.names_in_each_split("pop909")[1]
    assert load_clips(cache, "train", "variant")
    assert {path.parts[-3] for path in cache.rglob(f"pop909-{held_out}-*")} == {"validation"}


def test_a_killed_run_resumes_to_the_same_weights(cache, tmp_path):
    def trained(folder, report):
        torch.manual_seed(0)
        recipe = PerformerRecipe(Corpus(cache))
        train(recipe, Schedule(4, checkpoint_every=2, validation_batches=1), folder, CPU, report)
        return recipe.network.state_dict()

    def kill(_):
        raise KeyboardInterrupt

    lines = []
    whole = trained(tmp_path / "whole", lines.append)
    assert json.loads(lines[1])["validation"]["loss"] < json.loads(lines[0])["validation"]["loss"]
    with pytest.raises(KeyboardInterrupt):
        trained(tmp_path / "killed", kill)
    resumed = trained(tmp_path / "killed", lines.append)
    assert len(lines) == 3
    assert all(torch.equal(whole[name], resumed[name]) for name in whole)


@pytest.mark.parametrize("model", ["notes", "structure", "genre", *EXPERTS])
def test_trained_weights_replace_the_shipped_ones(cache, studio, tmp_path, monkeypatch, model):
    monkeypatch.setattr(training, "BIGRAM_BATCHES", 1)
    monkeypatch.setitem(training.SCHEDULES, model, Schedule(1, validation_batches=1))
    run("train", model, cache, tmp_path, "--steps", 1, "--device", "cpu")
    expert = model if model in EXPERTS else "amt-apc"
    ours = pianofi.cover(DEMO, end=5, expert=expert, weights=tmp_path).provenance["weights"]
    shipped = studio.recipe(studio.config.options(expert=expert))["weights"]
    assert [name for name in ours if ours[name] != shipped[name]] == [model]


@pytest.mark.parametrize("model", ["notes", "structure", "genre", *EXPERTS])
def test_a_recipe_keeps_its_batch_on_the_device(cache, tmp_path, model):
    with PretendedCuda():
        recipe = training._recipe(model, cache, tmp_path, augment=True)
        recipe.network.to(CUDA)
        assert {loss.device for loss in recipe.losses("train", np.random.default_rng(0), CUDA).values()} == {CUDA}


def test_files_of_another_format_are_refused(tmp_path):
    np.savez(tmp_path / "clip.npz", format_version=2)
    with pytest.raises(UsageError, match="format"):
        load_clip(tmp_path / "clip.npz")
    (tmp_path / "notes.safetensors").write_text("not weights")
    with pytest.raises(UsageError, match=r"notes\.safetensors"):
        pianofi.Pianofi(weights=tmp_path)
