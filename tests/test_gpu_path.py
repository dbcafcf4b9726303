"""What runs on a GPU, checked without one. These tests say nothing of CUDA's own rounding or speed."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from conftest import DEMO, EXPERTS, note_f1, run, write_wav
from device import CUDA, PretendedCuda

import pianofi
from pianofi.cancellation import Stopped
from pianofi.nn import batching
from pianofi.nn.batching import Batcher, Windowed
from pianofi.score.midi import read_notes


def test_the_pretended_device_refuses_what_cuda_does():
    with PretendedCuda():
        far = torch.ones(2).to(CUDA)
        assert (far * 2).device == CUDA and far.cpu().numpy().tolist() == [1, 1]
        with pytest.raises(RuntimeError, match="two devices"):
            torch.cat([far, torch.ones(2)])
        with pytest.raises(TypeError):
            far.numpy()


@pytest.mark.parametrize("adapter", [None, "ballad"])
def test_every_stage_computes_on_the_device_and_gives_the_cpus_cover(studio, adapter):
    with PretendedCuda() as device:
        cover = pianofi.Pianofi(device="cuda").cover(DEMO, adapter=adapter)
    assert all(device.calls[name] for name in ("fft_rfft", "conv2d", "conv1d", "embedding_bag", "kthvalue"))
    on_cpu = studio.cover(DEMO, adapter=adapter)
    for expert in EXPERTS:
        ours, theirs = cover.candidates[expert], on_cpu.candidates[expert]
        assert ours.failure is None
        assert note_f1(ours.performance.notes, theirs.performance.notes) > 0.95
        assert ours.signals["qmax"] == pytest.approx(theirs.signals["qmax"], abs=0.05)


def queued(work, calls):
    """Futures of the calls, of which all but the first arrive while that is being worked on."""
    go, batches = threading.Event(), []

    def held(items):
        batches.append(sorted(items))
        assert go.wait(30)
        return work(items)

    batcher, futures = Batcher(held, CUDA), []
    with ThreadPoolExecutor(len(calls)) as pool:
        for number, items in enumerate(calls):
            futures.append(pool.submit(batcher, items))
            while not batches or len(batcher._waiting) < number:
                time.sleep(0.001)
        go.set()
    return futures, batches


def test_songs_that_wait_share_one_batch_and_each_gets_its_own_results():
    futures, batches = queued(lambda items: [-item for item in items], [[1], [2, 3], [4], [5, 6]])
    assert [future.result() for future in futures] == [[-1], [-2, -3], [-4], [-5, -6]]
    assert batches == [[1], [2, 3, 4, 5, 6]]


def test_a_song_that_fails_does_not_fail_those_in_its_batch():
    futures, _ = queued(lambda items: [12 // item for item in items], [[1], [2], [0], [4]])
    assert isinstance(futures.pop(2).exception(), ZeroDivisionError)
    assert [future.result() for future in futures] == [[12], [6], [3]]


def test_a_song_that_is_stopped_leaves_the_others_in_its_batch_to_finish():
    def work(items):
        if len(items) > 1:
            raise Stopped
        return items

    futures, _ = queued(work, [[1], [2], [3]])
    assert sorted(future.exception() is None for future in futures) == [False, True, True]


def test_windows_of_one_shape_run_together_and_come_back_in_order():
    shapes, inputs = [], [[torch.full((length,), float(number))] for number, length in enumerate([3, 5, 5, 3, 2])]
    with PretendedCuda():
        run_windows = Windowed(lambda x: shapes.append(tuple(x.shape)) or [2 * x], CUDA)
        assert [each.tolist() for (each,) in run_windows(inputs)] == [(2 * each).tolist() for (each,) in inputs]
    assert sorted(shapes) == [(1, 2), (2, 3), (2, 5)]


def test_a_folder_in_shared_batches_gives_the_covers_of_each_song_alone(studio, ode, tmp_path, monkeypatch):
    songs = [write_wav(tmp_path / "in" / f"{n}.wav", np.roll(ode[1], 40000 * n)[:200000]) for n in range(4)]
    alone = [read_notes(studio.cover(song).midi) for song in songs]
    monkeypatch.setattr(batching, "shares_batches", lambda device: True)
    assert run("cover", tmp_path / "in", "-o", tmp_path, "--jobs", 4, "--formats", "mid,pdf,wav").exit_code == 0
    for song, notes in zip(songs, alone, strict=True):
        assert note_f1(read_notes(tmp_path / f"{song.stem}.mid"), notes) > 0.9
