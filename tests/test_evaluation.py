import csv
import json
import tomllib

import numpy as np
import pytest
from conftest import EXPERTS, run, write_wav

import pianofi
from pianofi.audio import SAMPLE_RATE
from pianofi.config import load_config
from pianofi.errors import UsageError
from pianofi.score import notes as nt
from pianofi.score.harmony import Key
from pianofi.score.midi import to_midi
from pianofi.score.performance import Performance
from pianofi.workflows.evaluation.calibration import fit_priors
from pianofi.workflows.evaluation.results import paired_interval
from pianofi.workflows.evaluation.songs import Annotated, read_songs
from pianofi.workflows.evaluation.study import Study
from pianofi.workflows.evaluation.trials import Trial

PLUGIN = """
from pathlib import Path
from pianofi.score.notes import make_notes

class Roots:
    shipped_weights = Path("none")
    def __init__(self, weights, device): pass
    def arrange(self, song, options):
        steps = range(0, song.analysis.grid.step_count, 2)
        return make_notes(steps, [s + 2 for s in steps], [48 + song.analysis.basses[s // 4] for s in steps])

class Broken(Roots):
    def arrange(self, song, options): raise RuntimeError("out of tune")

class Mute(Roots):
    def arrange(self, song, options): return make_notes()
"""


@pytest.fixture
def songs(ode, tmp_path, monkeypatch):
    """Two songs: one with every annotation, and one with an awkward name and none."""
    monkeypatch.chdir(tmp_path)
    piece, path = ode[0].excerpt(0, 28), write_wav(tmp_path / "set/Pop/ode.wav", ode[1][: 15 * SAMPLE_RATE])
    grid = type(piece.grid)(piece.grid.edges + ode[0].grid.edges[0], piece.grid.positions)
    np.savetxt(path.with_suffix(".notes"), [note[:3] for note in nt.retime(piece.melody, grid.seconds).tolist()])
    np.savetxt(path.with_suffix(".beats"), np.column_stack([grid.edges[:-1], grid.positions + 1]))
    reference = Performance(nt.transpose(piece.melody, 12), nt.make_notes(), np.empty((0, 2)), grid, Key(2, False))
    path.with_suffix(".mid").write_bytes(to_midi(reference))
    write_wav(tmp_path / "set/=1+<script>.wav", ode[1][17 * SAMPLE_RATE : 25 * SAMPLE_RATE])
    return tmp_path / "set"


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    """Three experts from another package, installed as pip would."""
    (info := tmp_path / "site" / "guests-1.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: guests\nVersion: 1\n")
    (info / "entry_points.txt").write_text(
        "[pianofi.experts]\nroots=guests:Roots\nbroken=guests:Broken\nmute=guests:Mute\n"
    )
    (info.parent / "guests.py").write_text(PLUGIN)
    monkeypatch.syspath_prepend(info.parent)


def test_a_report(songs, tmp_path, monkeypatch):
    result = run("eval", songs, "--system", "<b>$originals$=set")
    assert result.exit_code == 0, result.output
    results = json.loads((tmp_path / "report/results.json").read_text())
    systems = results["systems"]
    assert list(systems) == [
        "ensemble",
        *sorted(EXPERTS),
        *(f"{name} + ballad" for name in sorted(EXPERTS)),
        "<b>$originals$",
        "unrelated song",
        "silence",
    ]
    assert (
        min(systems["ensemble"][name] for name in ("melody", "melody_notes", "beat_f", "downbeat_f", "playable")) > 0.85
    )
    assert systems["<b>$originals$"]["frame_f1"] == systems["<b>$originals$"]["note_f1"] == 1
    assert results["figures"]["<b>$originals$"]["=1+<script>"] == {"qmax": 1}
    assert systems["silence"]["qmax"] == systems["silence"]["heard_frame_f1"] == 0
    assert systems["unrelated song"]["melody"] < 0.5
    assert (sum(results["wins"].values()), list(results["genres"])) == (2, ["pop", "unknown"])
    assert results["uplift"][0]["figure"] == "score"
    assert results["uplift"][0]["difference"] >= 0
    page = (tmp_path / "report/report.html").read_text()
    assert "&lt;b&gt;$originals$" in page
    assert "<b>" not in page
    rows = list(csv.DictReader((tmp_path / "report/results.csv").read_text("utf-8-sig").splitlines()))
    assert {row["song"] for row in rows} == {"Pop/ode", "'=1+<script>"}

    monkeypatch.delattr(pianofi.Pianofi, "cover_with_song")  # another blend must come from the cache alone
    monkeypatch.setenv("PIANOFI_ALPHA", "0.2")
    assert run("eval", songs).exit_code == 0
    assert run("eval", songs, "-o", songs).exit_code == 2


def test_a_bad_song_is_reported_and_the_rest_measured(songs, tmp_path):
    (songs / "bad.mp3").touch()
    result = run("eval", songs, "--jobs", 2)
    assert (result.exit_code, result.stderr.strip()) == (1, f"{songs}/bad.mp3: empty file")
    assert len(json.loads((tmp_path / "report/results.json").read_text())["songs"]) == 2


def test_experts_from_another_package_work_everywhere(songs, plugin, tmp_path):
    result = run("cover", songs / "Pop/ode.wav", "--keep-candidates", "-o", "out")
    assert result.exit_code == 0
    assert "broken failed (RuntimeError: out of tune)" in result.stdout
    assert "mute failed" in result.stdout
    written = {path.name for path in (tmp_path / "out").glob("*.mid")}
    assert written == {"ode.mid", "ode.roots.mid", *(f"ode.{expert}.mid" for expert in EXPERTS)}
    assert run("cover", songs, "--expert", "broken", "-o", "none").exit_code == 1

    assert run("eval", songs).exit_code == 0
    results = json.loads((tmp_path / "report/results.json").read_text())
    assert results["systems"]["roots"]["melody"] > 0.85
    assert results["wins"]["broken"] == results["systems"]["broken"]["qmax"] == 0

    assert run("calibrate", songs).exit_code == 0
    assert run("calibrate", songs).exit_code == 2
    priors = tomllib.loads((tmp_path / "priors.toml").read_text())["priors"]
    assert priors["base"]["roots"] > priors["base"]["broken"] == 0
    cover = pianofi.cover(songs / "Pop/ode.wav", config="priors.toml", genres="pop")
    assert cover.candidates["roots"].prior == pytest.approx(priors["genres"]["pop"]["roots"], abs=1e-3)


def test_priors_follow_the_metric_and_small_genres_lean_on_the_base():
    genres = ["pop"] * 30 + ["jazz"] * 10
    trials = [
        Trial(Annotated(str(i), None, [g], [], None, None), [g], 1, None, None, {}, {}) for i, g in enumerate(genres)
    ]
    values = {"a": {"pop": 0.3, "jazz": 0.1}, "b": {"pop": 0.1, "jazz": 0.3}}
    figures = {e: {str(i): {"frame_f1": values[e][g]} for i, g in enumerate(genres)} for e in values}
    priors = fit_priors(Study(["a", "b"], trials, figures), "frame_f1")
    assert priors.base["a"] == pytest.approx(0.625)
    assert priors.genres["pop"]["a"] == pytest.approx(0.75 * 0.75 + 0.25 * 0.625)
    assert priors.genres["jazz"]["a"] == pytest.approx(0.5 * 0.25 + 0.5 * 0.625)
    assert load_config(priors=priors).priors == priors


def test_the_bootstrap_interval_is_about_two_standard_errors():
    differences = np.random.default_rng(0).normal(0.1, 1, 400)
    assert np.subtract(paired_interval(differences), differences.mean()) == pytest.approx([-0.098, 0.098], abs=0.015)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", b"audio,genre\nPop/ode.wav,Hip-Hop\n"),
        ("a.csv", b'\xef\xbb\xbfGenre ; Audio;\r\n"Hip-Hop";Pop/ode.wav ;\r\n;;\r\n\r\n'),
        ("a.jsonl", b'{"audio": "Pop/ode.wav", "genre": "Hip-Hop", "beats": null}\n\n'),
    ],
)
def test_manifests_as_people_save_them(songs, name, content):
    (songs / name).write_bytes(content)
    (song,) = read_songs(songs / name)
    assert (song.name, song.genres, len(song.beats)) == ("Pop/ode", ["hiphop"], 28)


@pytest.mark.parametrize(
    ("content", "cause"),
    [("audio,gnere\na.wav,pop\n", "gnere"), ("audio,genre\n,pop\n", "no audio"), ("audio\na, b.wav\n", "more cells")],
)
def test_wrong_manifests(tmp_path, content, cause):
    (tmp_path / "a.csv").write_text(content)
    with pytest.raises(UsageError, match=cause):
        read_songs(tmp_path / "a.csv")
