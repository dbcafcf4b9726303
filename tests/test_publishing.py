"""PDF, audio and web pages."""

import io
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import symusic
from conftest import DEMO, SOUNDFONT, ffmpeg, run
from lxml import etree
from playwright.sync_api import sync_playwright
from typer.testing import CliRunner

import pianofi
from pianofi.audio.decode import decode, tags_of
from pianofi.cli.main import app
from pianofi.publishing import sound
from pianofi.score import notes as nt

TITLE = '=夜に駆ける </script><script>alert(1)</script> #read("x") $a & Привет'
ARTIST = "#let *x* 아이유"
EVERYTHING = "mid,json,musicxml,leadsheet,pdf,mp3,wav,html"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Every format of a tagged song, and of one whose name is its title."""
    root = tmp_path_factory.mktemp("published")
    (root / "in/sub").mkdir(parents=True)
    tags = ["-metadata", f"title={TITLE}\x07", "-metadata", f"artist={ARTIST}"]
    ffmpeg("-i", DEMO, "-t", 12, "-map_metadata", -1, *tags, root / "in/tagged.mp3")
    ffmpeg("-i", DEMO, "-t", 4, "-map_metadata", -1, root / "in/sub/<b>#1 100%?.wav")
    result = CliRunner().invoke(
        app, ["cover", str(root / "in"), "-o", str(root / "out"), "--formats", EVERYTHING, "--paper", "Letter"]
    )
    assert result.exit_code == 0, result.output
    return root / "out"


@pytest.fixture(scope="module")
def browser():
    """With every request refused, since a page must need none."""
    with sync_playwright() as playwright:
        flags = ["--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server", "--mute-audio"]
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        yield chromium
        chromium.close()


def test_a_title_stays_text_everywhere(folder):
    for name in ("tagged.musicxml", "tagged.leadsheet.musicxml"):
        root = etree.parse(folder / name)
        assert (root.findtext(".//work-title"), root.findtext(".//creator")) == (TITLE, ARTIST)
    assert symusic.Score(folder / "tagged.mid").markers[0].text == TITLE
    assert tags_of(folder / "tagged.mp3")["title"] == tags_of(folder / "tagged.wav")["title"] == TITLE
    text = subprocess.check_output(["pdftotext", folder / "tagged.pdf", "-"], text=True).replace(" ", "")
    assert TITLE.replace(" ", "") in text
    assert ARTIST.replace(" ", "") in text
    assert "♩=120" in text.replace("\n", "")
    assert "612 x 792" in subprocess.check_output(["pdfinfo", folder / "tagged.pdf"], text=True)
    assert "NotoSansCJK" in subprocess.check_output(["pdffonts", folder / "tagged.pdf"], text=True)
    assert etree.parse(folder / "sub/<b>#1 100%?.musicxml").findtext(".//work-title") == "<b>#1 100%?"


def test_audio_keeps_the_time_and_never_clips(folder):
    first = symusic.Score(folder / "tagged.mid", ttype="second")
    for name in ("tagged.mp3", "tagged.wav"):
        samples = decode(folder / name, rate=sound.RATE)
        assert 0.5 < np.abs(samples).max() < 0.95
        assert np.argmax(np.abs(samples) > 0.01) / sound.RATE == pytest.approx(
            min(track.notes[0].time for track in first.tracks), abs=0.015
        )
    loud = sound.render(nt.make_notes(np.zeros(88), 1, np.arange(21, 109), 127), 1, SOUNDFONT)
    assert (np.abs(loud) > 0.999 * sound.PEAK).sum() < 5


def test_formats_can_be_made_later_and_in_any_thread(demo):
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(demo.as_file, ["pdf", "pdf"])
    assert first == second
    assert first.startswith(b"%PDF")
    with pytest.raises(pianofi.UsageError, match="unknown format"):
        demo.as_file("docx")


def test_a_missing_library_is_named_before_any_work(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "fluidsynth", None)
    result = CliRunner().invoke(app, ["cover", str(DEMO), "-o", str(tmp_path), "--formats", "mid,mp3"])
    assert (result.exit_code, list(tmp_path.iterdir())) == (2, [])
    assert "apt install libfluidsynth3" in result.stderr


@pytest.mark.parametrize("width", [1100, 360])
def test_the_page_plays_offline(folder, browser, width):
    page, problems = browser.new_context(viewport={"width": width, "height": 800}, offline=True).new_page(), []
    for event in ("pageerror", "dialog", "requestfailed"):
        page.on(event, lambda problem: problems.append(problem))
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.goto((folder / "tagged.html").as_uri())
    assert page.inner_text("h1") == TITLE
    assert page.evaluate("document.documentElement.scrollWidth") <= width

    def roll():
        return page.evaluate("document.querySelector('canvas').toDataURL()")

    def loudness():
        """What reaches the speakers from the cover and from the song, at its loudest over a second."""
        return page.evaluate("""() => Promise.all([coverLevel, songLevel].map(async (node) => {
            const meter = node.connect(new AnalyserNode(context)), wave = new Float32Array(2048);
            let peak = 0;
            for (let turn = 0; turn < 20; turn++) {
                await new Promise((done) => setTimeout(done, 50));
                meter.getFloatTimeDomainData(wave);
                peak = Math.max(peak, ...wave);
            }
            return peak;
        }))""")

    pictures = set()
    for candidate in page.locator("[name=candidate]").all():
        candidate.check()
        pictures.add(roll())
    page.fill("#fader", "1")
    page.click("#play")
    page.locator("#clock", has_text="0:01 /").wait_for()
    assert len(pictures | {roll()}) == 4
    cover, song = loudness()
    assert cover > 0.02 > 100 * song
    page.fill("#fader", "0")
    page.wait_for_timeout(200)
    cover, song = loudness()
    assert song > 0.02 > 100 * cover
    with page.expect_download() as download:
        page.get_by_text("MusicXML", exact=True).click()
    assert download.value.path().read_bytes() == (folder / "tagged.musicxml").read_bytes()
    assert not problems


def test_the_index_links_every_page_and_spares_the_users_own(folder, browser):
    page = browser.new_page()
    page.goto((folder / "index.html").as_uri())
    assert page.locator("li").all_inner_texts() == ["sub/<b>#1 100%?", "tagged"]
    page.locator("a").first.click()
    assert page.inner_text("h1") == "<b>#1 100%?"
    (folder / "index.html").write_text("mine")
    arguments = ["cover", str(folder.parent / "in"), "-o", str(folder), "--formats", "html", "--paper", "letter"]
    assert CliRunner().invoke(app, arguments).stdout.count("already covered") == 2
    assert (folder / "index.html").read_text() == "mine"
    assert (
        len(etree.parse(io.BytesIO((folder / "pianofi-index.html").read_bytes()), etree.HTMLParser()).xpath("//a")) == 2
    )


def test_audio_never_replaces_a_song_and_is_not_taken_for_one(tmp_path):
    song = ffmpeg("-i", DEMO, "-t", 3, tmp_path / "a.mp3").read_bytes()
    arguments = ["cover", tmp_path, "-o", tmp_path, "--formats", "mp3,wav", "--expert", "amt-apc"]
    assert run(*arguments).exit_code == run(*arguments, "--overwrite").exit_code == 0
    assert run(*arguments).stdout.count("already covered") == 1
    assert sorted(path.name for path in tmp_path.glob("a*")) == ["a.mp3", "a.piano.mp3", "a.wav"]
    assert (tmp_path / "a.mp3").read_bytes() == song
