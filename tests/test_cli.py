import hashlib
import json
import os
import shutil

import pytest
import torch
from conftest import DEMO, EXPERTS, ffmpeg, write_wav
from typer.testing import CliRunner

import pianofi
from pianofi.audio import SAMPLE_RATE
from pianofi.cli.main import app
from pianofi.workflows import outputs


def cover(*arguments):
    return CliRunner().invoke(app, ["cover", *map(str, arguments)], catch_exceptions=False)


def names(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*.*") if ".pianofi" not in path.parts)


@pytest.fixture
def record(ode, tmp_path, monkeypatch):
    """Writes five seconds of a song under a name, in an empty working folder."""
    monkeypatch.chdir(tmp_path)
    return lambda name, start=0: write_wav(tmp_path / name, ode[1][start * SAMPLE_RATE :][: 5 * SAMPLE_RATE])


def test_the_demo_song(tmp_path):
    result = cover(DEMO, "-o", tmp_path, "--seed", 7)
    assert result.exit_code == 0
    assert "D major, 120 bpm, 4/4" in result.stdout
    assert len(result.stdout.splitlines()) == 1
    assert (tmp_path / "ode-to-joy.mid").read_bytes() == pianofi.cover(DEMO, seed=7).midi
    report = json.loads((tmp_path / "ode-to-joy.json").read_text())
    assert (report["format_version"], report["seed"], report["key"]) == (1, 7, "D major")
    assert report["expert"] in report["candidates"]
    assert report["provenance"]["input_sha256"] == hashlib.sha256(DEMO.read_bytes()).hexdigest()


@pytest.mark.parametrize("expert", EXPERTS)
def test_the_same_samples_give_the_same_file_on_any_number_of_threads(studio, record, tmp_path, expert):
    wav, before = record("a.wav"), torch.get_num_threads()
    expected = studio.cover(wav, expert=expert).midi
    torch.set_num_threads(3)
    assert studio.cover(ffmpeg("-i", wav, tmp_path / "a.flac").read_bytes(), expert=expert).midi == expected
    assert torch.get_num_threads() == 3
    torch.set_num_threads(before)


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_folder_is_mirrored_and_a_bad_file_stops_nothing(record, tmp_path, jobs):
    for name in ("in/a.mp3", "in/a.wav", "in/live/Mr. X 曲 [red].WAV", "in/._a.wav"):
        record(name)
    (tmp_path / "in" / "0 bad.mp3").write_text("not a song")
    (tmp_path / "in" / "notes.txt").write_text("ignored")
    result = cover("in", "-o", "out", "--jobs", jobs, "--formats", "mid")
    assert result.exit_code == 1
    assert result.stderr.splitlines() == ["in/0 bad.mp3: not audio in a supported format"]
    assert names(tmp_path / "out") == ["a.mid", "a.wav.mid", "live/Mr. X 曲 [red].mid"]


def test_a_rerun_skips_only_what_is_unchanged(record, tmp_path):
    def skipped(*arguments):
        result = cover("a.wav", *arguments)
        assert result.exit_code == 0
        return "already covered" in result.stdout

    record("a.wav")
    assert [skipped(), skipped(), skipped("--style", "full"), skipped("--style", "full"), skipped()] == [0, 1, 0, 1, 0]
    record("a.wav", start=3)
    assert [skipped(), skipped(), skipped("--overwrite")] == [0, 1, 0]
    (tmp_path / "a.mid").unlink()
    assert [skipped(), skipped()] == [0, 1]
    assert [skipped("--seed", 1, "--formats", "mid"), skipped("--seed", 1)] == [0, 0]


def test_a_moved_library_is_still_finished(record, tmp_path):
    record("old/a.wav")
    cover("old", "-o", "out")
    (tmp_path / "old").rename(tmp_path / "new")
    assert "already covered" in cover("new", "-o", "out").stdout


def test_another_song_of_the_same_name_never_takes_a_cover_away(record, tmp_path):
    for start, name in enumerate(("x/a.wav", "y/a.wav", "z/a.wav")):
        assert cover(record(name, start), "-o", "out", "--formats", "mid").exit_code == 0
    assert names(tmp_path / "out") == ["a.mid", "a.wav (2).mid", "a.wav.mid"]
    assert "already covered" in cover("y/a.wav", "-o", "out", "--formats", "mid").stdout


@pytest.mark.parametrize("edited", [False, True])
def test_the_users_own_file_is_kept(record, tmp_path, edited):
    record("a.wav")
    if edited:
        cover("a.wav", "--seed", 1)
    (tmp_path / "a.mid").write_bytes(b"my work")
    result = cover("a.wav")
    assert (result.exit_code, (tmp_path / "a.mid").read_bytes()) == (1, b"my work")
    assert "--overwrite" in result.stderr
    assert cover("a.wav", "--overwrite").exit_code == 0
    assert (tmp_path / "a.mid").read_bytes().startswith(b"MThd")


@pytest.mark.parametrize("writes", range(4))
def test_a_run_that_dies_while_writing_is_completed_by_the_next(record, tmp_path, monkeypatch, writes):
    record("a.wav")
    cover("a.wav")
    left, write = iter(range(writes)), outputs.write_atomically
    with monkeypatch.context() as patch:
        patch.setattr(outputs, "write_atomically", lambda *arguments: (next(left), write(*arguments)))
        assert cover("a.wav", "--style", "full").exit_code == 1
    assert cover("a.wav", "--style", "full").exit_code == 0
    assert (tmp_path / "a.mid").read_bytes() == pianofi.cover("a.wav", style="full").midi
    assert json.loads((tmp_path / "a.json").read_text())["provenance"]["options"]["style"] == "full"


def test_odd_names_stay_text(record, tmp_path):
    shutil.copy(record("a.wav"), os.fsdecode(b"caf\xe9\x1b[2J\n.wav"))
    result = cover(".", "-o", "out")
    assert result.exit_code == 0
    assert len(result.stdout.splitlines()) == 2
    assert "\x1b" not in result.stdout


def test_a_missing_file_fails_without_output(record, tmp_path):
    result = cover("gone.mp3", "-o", "out")
    assert (result.exit_code, result.stderr) == (1, "gone.mp3: cannot be read (No such file or directory)\n")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--expert", "liszt"], "choose from"),
        (["--formats", "mid,doc"], "formats"),
        (["--device", "abacus"], "not available"),
        (["--style-from", "a.wav"], "not a MIDI file"),
        (["--polyphony", 3], "polyphony"),
        (["--config", "none.toml"], "cannot be read"),
        (["--jobs", 0], "jobs"),
    ],
)
def test_a_wrong_call(record, arguments, cause):
    result = cover(record("a.wav"), *arguments)
    assert result.exit_code == 2
    assert cause in result.stderr
    assert len(result.stderr.splitlines()) == 1


def test_a_style_file_steers_the_cover(studio, ode, tmp_path):
    def covered(**options):
        return studio.cover(ode[1], sample_rate=SAMPLE_RATE, expert="amt-apc", **options)

    for style in ("calm", "full"):
        (tmp_path / f"{style}.mid").write_bytes(covered(style=style).midi)
    calm, full = (covered(style_from=tmp_path / f"{style}.mid") for style in ("calm", "full"))
    assert len(full.left_hand) + len(full.right_hand) > 1.1 * (len(calm.left_hand) + len(calm.right_hand))


def test_the_api_names_the_file_in_its_error(tmp_path):
    (tmp_path / "a.mp3").touch()
    with pytest.raises(pianofi.AudioError, match=r"a\.mp3: empty file"):
        pianofi.cover(tmp_path / "a.mp3")
