"""The reranker's and the router's equations, against values worked out here."""

import numpy as np
import pytest
from conftest import EXPERTS, SOUNDFONT, ffmpeg
from strategies import random_notes

from pianofi.audio import SAMPLE_RATE
from pianofi.config import load_config
from pianofi.errors import AudioError, UsageError
from pianofi.genres import genres_in
from pianofi.options import Options, Priors, SignalWeights
from pianofi.result import Candidate
from pianofi.score.midi import to_midi
from pianofi.score.performance import Performance
from pianofi.services.reranker.density import set_aside
from pianofi.services.reranker.retrieval import Index, arrangements_in
from pianofi.services.reranker.scoring import effective_weights, reranked
from pianofi.services.router.priors import normalised, resolve
from pianofi.services.router.selection import blended, winner

PRIORS = Priors(base={"a": 2, "b": 1, "c": 1}, genres={"pop": {"a": 0, "b": 3}, "Jazz": {"a": 1, "b": 1, "c": 2}})


def candidate(inverse_loss, qmax, frame_f1, structure, **more):
    return Candidate(
        signals={"inverse_loss": inverse_loss, "qmax": qmax, "frame_f1": frame_f1, "structure": structure}, **more
    )


def scored(candidates, genres, options):
    return blended(reranked(candidates, options.signal_weights), genres, options)


def test_eq_5():
    assert normalised({"a": 3, "b": -1, "c": 1}) == {"a": 0.75, "b": 0, "c": 0.25}
    assert normalised({"a": 0, "b": -1}) == {"a": 0.5, "b": 0.5}


@pytest.mark.parametrize(
    ("genres", "unknown", "experts", "expected"),
    [
        ([], None, "abc", [0.5, 0.25, 0.25]),
        ([], {"c": 5}, "abc", [0.25, 0.125, 0.625]),
        (["pop"], None, "abc", [0, 0.75, 0.25]),
        (["pop", "jazz", "rock"], None, "abc", [0.125, 0.5, 0.375]),
        (["rock"], {"c": 5}, "abc", [0.5, 0.25, 0.25]),
        (["jazz"], None, "ac", [1 / 3, 2 / 3]),
        ([], None, "ad", [0.6, 0.4]),
    ],
    ids=["none", "unknown override", "one", "several", "no override", "two enabled", "a new expert"],
)
def test_genre_resolution(genres, unknown, experts, expected):
    priors = PRIORS.model_copy(update={"unknown": unknown})
    assert list(resolve(priors, genres, list(experts)).values()) == pytest.approx(expected)


def test_eq_6_and_7():
    candidates = {
        "a": candidate(0.9, 0.2, 0.3, 0.7),
        "b": candidate(0.7, 0.6, 0.1, 0.7),
        "c": candidate(0.8, 0.5, 0.2, 0.7),
    }
    result = scored(candidates, [], Options(priors=PRIORS))
    reranks = [0.05 + 0 + 0.05 + 0.025, 0 + 0.85 + 0 + 0.025, 0.025 + 0.85 * 0.75 + 0.025 + 0.025]
    assert [each.rerank for each in result.values()] == pytest.approx(reranks)
    assert [each.score for each in result.values()] == pytest.approx(0.7 * np.array(reranks) + [0.15, 0.075, 0.075])
    assert winner(result) == "b"
    assert winner(scored(candidates, [], load_config(priors=PRIORS, regime="prior-only"))) == "a"
    assert winner(scored(candidates, [], load_config(priors=PRIORS, regime="loss-heavy"))) == "a"


def test_a_missing_signals_weight_is_redistributed():
    without_qmax = effective_weights(SignalWeights(), {"inverse_loss", "frame_f1", "structure"})
    assert without_qmax == pytest.approx({"inverse_loss": 0.475, "frame_f1": 0.475, "structure": 0.05})
    assert effective_weights(SignalWeights(), {"qmax", "structure"}) == pytest.approx(
        {"qmax": 17 / 18, "structure": 1 / 18}
    )


def test_a_failed_or_set_aside_candidate_never_wins_even_on_priors_alone():
    candidates = {
        "a": Candidate(failure="broke"),
        "b": candidate(1, 1, 1, 1, set_aside="dense"),
        "c": candidate(0, 0, 0, 0),
    }
    assert winner(scored(candidates, [], Options(priors=PRIORS, alpha=0))) == "c"
    with pytest.raises(AudioError, match="a: broke; b: hung"):
        winner(scored({"a": Candidate(failure="broke"), "b": Candidate(failure="hung")}, [], Options()))


def test_a_note_dump_is_set_aside_unless_nothing_else_is_left():
    assert list(set_aside({"a": 30, "b": 8, "c": 2}, Options())) == ["a", "c"]
    assert not set_aside({"a": 30, "c": 2}, Options())


@pytest.mark.parametrize(
    ("text", "genres"),
    [
        ("Hip-Hop", ["hiphop"]),
        ("hip hop", ["hiphop"]),
        ("J-POP", ["pop"]),
        ("Alt. Rock", ["rock"]),
        ("(17)", ["rock"]),
        ("8", ["jazz"]),
        ("(13)Pop", ["pop"]),
        ("Rhythm & Blues", ["soul"]),
        ("Électronica; Pop/Rock", ["electronic", "pop", "rock"]),
        ("ジャズ", ["jazz"]),
        ("Therapy", []),
        ("255", []),
    ],
)
def test_the_taxonomy(text, genres):
    assert genres_in(text) == genres


def test_genre_comes_from_the_caller_then_the_tags(studio, clean_wav, tmp_path):
    for name in ("a.mp3", "a.opus"):
        path = ffmpeg("-i", clean_wav, "-t", 3, "-metadata", "genre=Alt. Rock", tmp_path / name)
        tagged, told = (studio.cover(path, expert="amt-apc", genres=genres) for genres in (None, ["J-POP"]))
        assert (tagged.genres, tagged.genre_source, told.genres, told.genre_source) == (
            ["rock"],
            "tags",
            ["pop"],
            "caller",
        )
    with pytest.raises(UsageError, match="unknown genre 'polka'"):
        studio.cover(clean_wav, genres=["polka"])


@pytest.fixture(scope="module")
def cover(studio, ode):
    return studio.cover(ode[1], sample_rate=SAMPLE_RATE)


def test_the_ensemble_delivers_its_best_candidate_as_that_expert_alone_would(studio, ode, cover):
    assert sorted(cover.candidates) == sorted(EXPERTS)
    assert cover.candidates[cover.expert].score == max(each.score for each in cover.candidates.values())
    assert cover.midi == studio.cover(ode[1], sample_rate=SAMPLE_RATE, expert=cover.expert).midi
    assert cover.report["reference"] == "listener"


def test_a_reference_decides_the_signals_that_need_one(studio, ode, cover, tmp_path):
    loser = min(cover.candidates, key=lambda expert: cover.candidates[expert].score)
    (tmp_path / "a.mid").write_bytes(to_midi(cover.candidates[loser].performance))
    judged = studio.cover(ode[1], sample_rate=SAMPLE_RATE, reference=tmp_path / "a.mid", regime="loss-heavy")
    assert (judged.expert, judged.report["reference"]) == (loser, "midi")
    assert judged.candidates[loser].signals["frame_f1"] > 0.97


def test_a_full_render_gives_about_the_same_qmax(studio, ode, cover):
    rendered = studio.cover(ode[1], sample_rate=SAMPLE_RATE, qmax_soundfont=SOUNDFONT)
    fast, full = ([each.signals["qmax"] for each in result.candidates.values()] for result in (cover, rendered))
    assert fast != full
    assert np.mean(full) == pytest.approx(np.mean(fast), abs=0.15)


def test_retrieval_prefers_arrangements_to_random_notes(studio, ode, cover, tmp_path):
    (tmp_path / "a.mid").write_bytes(to_midi(cover.candidates["picogen"].performance))
    (tmp_path / "broken.mid").write_text("no")
    problems = []
    (tmp_path / "index.npz").write_bytes(Index.build(arrangements_in(tmp_path, problems.append)).to_bytes())
    index, real = Index.load(tmp_path / "index.npz"), cover.candidates["etude"].performance
    noise = Performance(
        random_notes(np.random.default_rng(0), real.grid, 1.5), real.left[:0], real.pedal, real.grid, real.key
    )
    assert len(problems) == 1
    assert index.nearness(real) > index.nearness(noise) + 0.1
    weights = {"qmax": 0, "retrieval": 1}
    judged = studio.cover(
        ode[1], sample_rate=SAMPLE_RATE, retrieval_index=tmp_path / "index.npz", signal_weights=weights
    )
    assert judged.expert == "picogen"
