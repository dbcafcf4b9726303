import json
import tracemalloc
import uuid

import pytest
from conftest import write_wav
from typer.testing import CliRunner

from pianofi.audio import SAMPLE_RATE
from pianofi.cli.main import app
from pianofi.config import load_config
from pianofi.files import located
from pianofi.workflows import batch
from pianofi.workflows.catalogue import Shard, read_manifest, with_ledger


def cover(*arguments):
    return CliRunner().invoke(
        app, ["cover", *map(str, arguments), "--expert", "amt-apc", "--jobs", "1"], catch_exceptions=False
    )


def lines(*rows):
    return "".join(f"{row if isinstance(row, str) else json.dumps(row)}\r\n" for row in rows).encode("utf-8-sig")


@pytest.fixture(params=["disk", "object store"])
def root(request, ode, tmp_path):
    folder = tmp_path if request.param == "disk" else located(f"memory://{uuid.uuid4().hex}")
    for name, start in (("a.wav", 0), ("b.wav", 4)):
        (folder / name).write_bytes(
            write_wav(tmp_path / "t.wav", ode[1][start * SAMPLE_RATE :][: 3 * SAMPLE_RATE]).read_bytes()
        )
    return folder


def test_a_catalogue_its_ledger_and_a_retry(root):
    rows = [
        {"id": "album/one", "uri": str(root / "a.wav"), "options": {"seed": 4}},
        {"id": 2, "uri": "late.wav"},
        {"id": "album/one", "uri": "b.wav"},
        {"id": "../escape", "uri": "a.wav"},
        {"id": "typo", "uri": "a.wav", "options": {"sede": 1}},
        "{not json",
    ]
    (root / "songs.jsonl").write_bytes(lines(*rows))
    assert cover(root / "songs.jsonl", "-o", root / "out").exit_code == 1
    ledger = root / "out/pianofi-ledger-0-of-1.jsonl"
    first = [json.loads(line) for line in ledger.read_text().splitlines()]
    assert [row["status"] for row in first] == ["covered"] + ["failed"] * 5
    for row, cause in zip(
        first[1:], ["cannot be read", "another song", "line 4: the id", "sede", "line 6"], strict=True
    ):
        assert cause in row["detail"]
    assert json.loads((root / "out/album/one.json").read_text())["seed"] == 4

    (root / "late.wav").write_bytes((root / "b.wav").read_bytes())
    retried = cover(ledger, "-o", root / "out")
    assert len(retried.stdout.splitlines()) == 1
    assert (root / "out/2.mid").exists()
    assert cover(root / "songs.jsonl", "-o", root / "out").stdout.count("already covered") == 2


def test_an_empty_manifest_is_a_wrong_call(root):
    (root / "songs.jsonl").write_bytes(lines(""))
    result = cover(root / "songs.jsonl", "-o", root / "out")
    assert (result.exit_code, result.stderr.endswith("no songs\n"), (root / "out").exists()) == (2, True, False)


def test_a_folder_in_either_place(root):
    assert cover(root, "-o", root / "out").exit_code == 0
    assert (root / "out/b.mid").read_bytes().startswith(b"MThd")


def test_shards_share_every_row_out_once(tmp_path):
    (tmp_path / "m.jsonl").write_bytes(lines(*({"id": index, "uri": "a.wav"} for index in range(300))))
    jobs = list(read_manifest(tmp_path / "m.jsonl", tmp_path))
    parts = [[job.id for job in jobs if Shard.parse(f"{index}/3").holds(job, tmp_path)] for index in range(3)]
    assert sorted(id_ for part in parts for id_ in part) == sorted(job.id for job in jobs)
    assert min(map(len, parts)) > 70
    assert cover(tmp_path / "m.jsonl", "--shard", "3/3").exit_code == 2


def test_the_bookkeeping_of_a_long_catalogue_is_flat(tmp_path, monkeypatch):
    """Covering is left out, so that only the manifest, the queue of work and the ledger are measured."""
    monkeypatch.setattr(batch, "_engine", lambda config: None)
    monkeypatch.setattr(batch, "_run", lambda engine, overwrite, job: batch.Outcome(job, "covered", ""))

    def peak(rows):
        (tmp_path / "m.jsonl").write_bytes(lines(*({"id": index, "uri": "a.wav"} for index in range(rows))))
        tracemalloc.start()
        outcomes = batch.run_batch(read_manifest(tmp_path / "m.jsonl", tmp_path), load_config(server="unused:1"), False)
        assert sum(1 for _ in with_ledger(outcomes, tmp_path / "ledger.jsonl")) == rows
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return used

    assert peak(8000) < peak(500) + 8000 * 200  # a job that was kept would take over 1,000 bytes
