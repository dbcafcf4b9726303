"""Manifests, downloads from a local server, synchronisation and transcription."""

import json
import os
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import av
import numpy as np
import pytest
from conftest import DEMO, as_wav

from pianofi.audio import SAMPLE_RATE
from pianofi.config import Config
from pianofi.errors import AudioError, UsageError
from pianofi.metrics.annotated import note_f1
from pianofi.score import notes as nt
from pianofi.training.band import players
from pianofi.training.band.parts import Part
from pianofi.training.band.render import Renderer
from pianofi.training.curation.download import Deferred, Downloader
from pianofi.training.curation.manifests import Pair, manifest_csv, merged
from pianofi.training.curation.pairs import Curator
from pianofi.training.curation.sync import synchronise

UNSEEN_SOUNDFONT = Path(os.environ.get("TEST_UNSEEN_SOUNDFONT", "/usr/share/sounds/sf2/sf_GMbank.sf2"))
WATCH = "https://www.youtube.com/watch?v="  # only ever parsed here, never fetched


def test_manifests_of_every_kind_merge(tmp_path):
    a, b, c = "aaaaaaaaaaa", "-bbbbbbbbbb", "ccccccccccc"
    files = {
        "pop2piano.csv": f"piano_ids,pop_ids\n{b},{a}\n{c},{a}\n",
        "apc.json": json.dumps({"題名": {"original": a, "pianos": [b, c]}, "song": {"original": a, "pianos": [b]}}),
        "excel.csv": f"\ufeffSong;Cover;Genre;Notes\r\nhttps://youtu.be/{a}?t=4;{WATCH}{b}&list=x;J-POP;ok\r\n;;;\r\n",
        "sub/rows.jsonl": '{"song": "..\\\\é.mp3", "cover": "é.mid", "split": "Validation"}\n',
        "wrapped.json": json.dumps({"pairs": [{"song": "é.mp3", "cover": "sub/é.mid", "genres": ["Rock"]}]}),
    }
    (tmp_path / "sub").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text, "utf-8", newline="")
    pairs = merged(tmp_path / name for name in files)
    assert pairs == [
        Pair(WATCH + a, WATCH + b, ("pop",)),
        Pair(WATCH + a, WATCH + c, ("pop",)),
        Pair(str(tmp_path / "é.mp3"), str(tmp_path / "sub/é.mid"), ("rock",), "validation"),
    ]
    (tmp_path / "all.csv").write_bytes(manifest_csv(pairs))
    assert merged([tmp_path / "all.csv"]) == pairs


def test_a_folder_is_a_manifest(tmp_path):
    (tmp_path / "Jazz").mkdir()
    for name in ("a.mp3", "a.mid", "a.piano.wav", "b.mp3"):
        (tmp_path / "Jazz" / name).touch()
    assert [(Path(pair.cover).name, pair.genres) for pair in merged([tmp_path])] == [
        ("a.mid", ("jazz",)),
        ("a.piano.wav", ("jazz",)),
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "no pairs"),
        (b"song,cover\na\0,b", "neither a path"),
        (b"a,b\n1,2", "row 1 needs"),
        (b"song,cover\n\xe9,x", "UTF-8"),
        (b"song,cover\na,b,c", "quotes"),
    ],
)
def test_a_bad_manifest_names_its_fault(tmp_path, content, cause):
    (tmp_path / "a.csv").write_bytes(content)
    with pytest.raises(UsageError, match=cause):
        merged([tmp_path / "a.csv"])


@pytest.fixture
def site(ode, monkeypatch):
    """Its address, and how often each path was asked for."""
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    audio, asked = as_wav(ode[1][: 3 * SAMPLE_RATE]), Counter()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked[self.path] += 1
            status, kind, body = 200, "audio/wav", audio
            if self.path == "/watch":
                facts = {"@context": "https://schema.org", "@type": "VideoObject", "name": "../歌 <1>"}
                facts |= {"description": "Words", "keywords": "J-POP,live", "contentUrl": f"{address}/a.wav"}
                kind, body = (
                    "text/html",
                    f'<html><script type="application/ld+json">{json.dumps(facts)}</script>'.encode(),
                )
            elif self.path in ("/404", "/429", "/503"):
                status = int(self.path[1:])
            elif self.path == "/busy.wav" and asked[self.path] == 1:
                status = 429
            self.send_response(status)
            for name, value in {"Content-Type": kind, "Content-Length": len(body), "Retry-After": 0}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body[:9999] if self.path == "/cut.wav" and asked[self.path] == 2 else body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.handle_error = lambda *_: None
        address = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield address, asked
        server.shutdown()


def test_a_download_is_opus_with_its_facts_and_is_kept(site, tmp_path):
    address, asked = site
    for _ in range(2):
        path, facts = Downloader(tmp_path, 0).fetch(f"{address}/watch")
    assert (facts["title"], facts["tags"], facts["description"]) == ("../歌 <1>", ["J-POP", "live"], "Words")
    with av.open(path) as container:
        assert (container.streams.audio[0].codec_context.name, round(container.duration / 1e6)) == ("opus", 3)
    assert (asked["/watch"], len(list(tmp_path.iterdir()))) == (1, 2)


def test_failures_are_retried_remembered_or_deferred(site, tmp_path):
    (address, asked), downloader = site, Downloader(tmp_path, 0)
    whole = [downloader.fetch(f"{address}/{name}.wav")[0].stat().st_size for name in ("a", "busy", "cut")]
    assert len(set(whole)) == 1
    assert asked["/busy.wav"] == asked["/cut.wav"] == asked["/a.wav"] + 1
    for _ in range(2):
        with pytest.raises(AudioError, match=r"unavailable.*404"):
            downloader.fetch(f"{address}/404")
    for path in ("/503", "/429", "/later.wav"):
        with pytest.raises(Deferred):
            downloader.fetch(address + path)
    assert [asked[path] for path in ("/404", "/503", "/429", "/later.wav")] == [1, 3, 3, 0]
    assert Downloader(tmp_path, 0).fetch(f"{address}/later.wav")[0].exists()


@pytest.fixture(scope="module")
def arrangement(ode):
    piece = ode[0]
    notes = nt.merge(nt.transpose(piece.melody, 12), players.arpeggio(piece, np.random.default_rng(1)))
    return nt.retime(nt.unique(notes), piece.grid.seconds)


@pytest.mark.parametrize(
    ("warp", "semitones"),
    [(lambda t: t + 7.31, 0), (lambda t: 1.12 * t + 2, 3), (lambda t: 0.9 * t + 0.6 * np.sin(t / 4), -4)],
    ids=["offset", "slower", "drifting"],
)
def test_planted_offsets_and_warps_are_recovered(studio, ode, arrangement, warp, semitones):
    sync = synchronise(
        nt.transpose(nt.retime(arrangement, warp), semitones), studio.shelf.listener().activations(ode[1])[0]
    )
    assert np.array_equal(sync.notes["pitch"], arrangement["pitch"])
    assert np.percentile(np.abs(sync.notes["onset"] - arrangement["onset"]), 95) < 0.05


def test_another_piece_in_the_same_key_is_rejected(studio, ode):
    rng, scale = np.random.default_rng(0), np.array([50, 52, 54, 55, 57, 59, 61, 62, 64, 66, 67, 69])
    roots, onsets = np.repeat(rng.integers(7, size=16), 8), np.arange(128) / 4
    other = nt.make_notes(onsets, onsets + 0.5, scale[roots + np.tile([0, 2, 4, 2], 32)])
    with pytest.raises(AudioError, match="does not follow"):
        synchronise(other, studio.shelf.listener().activations(ode[1])[0])


def test_a_piano_that_training_never_heard_is_transcribed(arrangement, tmp_path):
    samples = Renderer([UNSEEN_SOUNDFONT]).mix([Part("chords", 0, arrangement, 0)], 35, np.random.default_rng(0))
    curator = Curator(Config())
    assert note_f1(curator.transcribe(samples), arrangement) >= 0.85
    (tmp_path / "cover.wav").write_bytes(as_wav(samples))
    clip, facts = curator.prepare(DEMO, tmp_path / "cover.wav")
    assert facts["seconds"] > 30
    assert len(clip["heard_onset"]) == 4 * len(clip["chords"]) >= 250
