"""One real cluster with the shipped weights. The tests run in order: the last ones harm it, and the last stops it."""

import asyncio
import hashlib
import json
import os
import re
import signal
import subprocess
import threading
import time
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import numpy as np
import psutil
import pytest
from cluster import AUTH, MAX_REQUESTS, PIANOFI, SETTINGS, TOKEN, Cluster, free_port, until
from conftest import DEMO, EXPERTS, as_wav, write_wav
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase
from typer.testing import CliRunner

import pianofi
from pianofi.audio import SAMPLE_RATE
from pianofi.cli.main import app
from pianofi.v1 import pianofi_pb2 as pb

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    started = Cluster(tmp_path_factory.mktemp("cluster"))
    try:
        started.wait_until_ready()
        yield started
    finally:
        started.stop()


@pytest.fixture
def client(cluster):
    with pianofi.Client(cluster.address, token=TOKEN) as connected:
        yield connected


@pytest.fixture(scope="module")
def short(ode):
    return as_wav(ode[1][: 3 * SAMPLE_RATE])


@pytest.fixture(scope="module")
def long(ode):
    return as_wav(np.tile(ode[1], 4))


def parts(audio, **header):
    header = {"size": len(audio), "sha256": hashlib.sha256(audio).hexdigest()} | header
    chunks = [pb.Upload(chunk=audio[start : start + (1 << 20)]) for start in range(0, len(audio), 1 << 20)]
    return [pb.Upload(header=pb.UploadHeader(**header)), *chunks]


def named(request_id):
    return (*AUTH, ("x-request-id", request_id))


def failure(call):
    with pytest.raises(grpc.RpcError) as caught:
        call()
    assert not re.search(r"Traceback|\.py\b", caught.value.details())
    return caught.value.code().name, caught.value.details()


def without_timings(report):
    return {name: value for name, value in report.items() if name != "timings"}


def test_it_is_ready_only_when_warm_and_talks_only_to_loopback(cluster):
    assert "NOT_SERVING" in cluster.statuses
    assert until(lambda: cluster.events(service="router", request_id="warm-up"))  # Ray forwards logs with a delay
    assert "pianofi.v1.Pianofi" in ProtoReflectionDescriptorDatabase(cluster.channel).get_services()
    family = [cluster.process, *cluster.process.children(recursive=True)]
    connections = [each for process in family for each in process.net_connections()]
    assert {each.raddr.ip.removeprefix("::ffff:") for each in connections if each.raddr} == {"127.0.0.1"}
    listening = [each.laddr.ip for each in cluster.process.net_connections() if each.status == "LISTEN"]
    assert {ip.removeprefix("::ffff:") for ip in listening} == {"127.0.0.1"}


def test_a_cover_is_the_local_runs(client, studio, ode, tmp_path):
    (tmp_path / "a.mid").write_bytes(studio.cover(DEMO, expert="amt-apc").midi)
    priors = {"base": {"etude": 2}, "genres": {"pop": {"picogen": 9}}}
    for options in (
        {},
        {"seed": 5, "genres": "J-Pop", "priors": priors, "reference": tmp_path / "a.mid", "sustain": 0},
    ):
        remote, local = client.cover(DEMO, **options), studio.cover(DEMO, **options)
        assert remote.midi == local.midi
        assert without_timings(remote.report) == without_timings(local.report)
    samples = ode[1][: 4 * SAMPLE_RATE]
    assert client.cover(samples, sample_rate=22050).midi == studio.cover(samples, sample_rate=22050).midi


def test_the_pianists_options_and_formats(cluster, client, studio, demo):
    options = {"difficulty": "easy", "transpose": "easy", "metre": "6/8", "key": "D", "start": 4, "end": "0:20"}
    options |= {"formats": "musicxml,leadsheet,pdf,wav", "title": "歓喜の歌", "tempo": 120, "max_span": 7}
    for given in (options, {"lead_sheet": demo.as_file("leadsheet"), "formats": "mid,html", "end": 9}):
        remote, local = client.cover(DEMO, **given), studio.cover(DEMO, **given)
        assert (remote.midi, remote.as_file("musicxml")) == (local.midi, local.as_file("musicxml"))
        assert remote.files == local.files != {}
    request = pb.CoverRequest(audio=DEMO.read_bytes(), options=pb.Options(formats=["pdf"], end=3, tempo="half"))
    assert cluster.stub.Cover(request, metadata=AUTH).files["pdf"].startswith(b"%PDF")


def test_concurrent_calls_keep_their_own_adapters(client, studio, short):
    adapters = ["ballad", None, "ballad"]
    with ThreadPoolExecutor(3) as pool:
        covers = list(pool.map(lambda adapter: client.cover(short, adapter=adapter), adapters))
    local = [studio.cover(short, adapter=adapter) for adapter in adapters]
    assert [(each.midi, each.provenance) for each in covers] == [(each.midi, each.provenance) for each in local]
    assert covers[0].midi != covers[1].midi
    with pytest.raises(pianofi.UsageError, match="unknown adapter"):
        client.cover(short, adapter="other")


def test_the_async_client(cluster, studio, short):
    async def covers():
        async with pianofi.AsyncClient(cluster.address, token=TOKEN) as client:
            return await asyncio.gather(*(client.cover(short, seed=seed) for seed in range(5)))

    assert [cover.midi for cover in asyncio.run(covers())] == [studio.cover(short, seed=seed).midi for seed in range(5)]


def test_progress_and_one_request_id_across_services(cluster, short):
    events = list(cluster.stub.UploadCover(iter(parts(short)), metadata=named("follow-me")))
    stages = [event.finished_stage for event in events[:-1]]
    assert (stages[:2], sorted(stages[2:5]), stages[5:]) == (["upload", "listen"], sorted(EXPERTS), ["rerank"])
    assert events[-1].cover.midi.startswith(b"MThd")
    services = {"gateway", "listener", "reranker", "router", *EXPERTS}
    until(lambda: {event["service"] for event in cluster.events(request_id="follow-me")} == services)


def test_each_part_on_its_own(cluster, studio, short):
    local = studio.cover(short)
    arranged = cluster.stub.Arrange(pb.CoverRequest(audio=short, options=pb.Options(expert="etude")), metadata=AUTH)
    alone = studio.cover(short, expert="etude")
    assert arranged.midi == alone.midi
    assert [note.onset_s for note in arranged.performance.left_hand] == alone.left_hand["onset"].tolist()
    request = pb.RerankRequest(audio=short, candidates={"mine": local.midi, "junk": b"no"})
    ranked = cluster.stub.Rerank(request, metadata=AUTH)
    assert (ranked.winner, ranked.candidates[0].failure) == ("mine", "the given MIDI: not a MIDI file")
    assert ranked.candidates[1].signals["qmax"] == pytest.approx(
        local.candidates[local.expert].signals["qmax"], abs=0.1
    )
    priors = cluster.stub.GetPriors(pb.Options(genres=["pop"]), metadata=AUTH).weights
    assert dict(priors) == {name: each.prior for name, each in studio.cover(short, genres="pop").candidates.items()}
    info = cluster.stub.GetInfo(pb.InfoRequest(), metadata=AUTH)
    assert (sorted(info.experts), info.max_upload_bytes) == (sorted(EXPERTS), 64 << 20)


def test_a_batch_has_a_result_or_an_error_for_each_item(cluster, short):
    items = [
        pb.BatchItem(id=str(index), request=pb.CoverRequest(audio=b"junk" if index == 2 else short))
        for index in range(7)
    ]
    results = {result.id: result for result in cluster.stub.CoverBatch(iter(items), metadata=AUTH)}
    assert results.pop("2").error.code == "INVALID_ARGUMENT"
    assert [result.cover.midi[:4] for result in results.values()] == [b"MThd"] * 6


def test_refusals_name_their_cause(cluster, client, short):
    def unary(metadata=AUTH, audio=short, **options):
        return failure(lambda: cluster.stub.Cover(pb.CoverRequest(audio=audio, options=options), metadata=metadata))

    def upload(messages):
        return failure(lambda: list(cluster.stub.UploadCover(iter(messages), metadata=AUTH)))[0]

    assert unary(metadata=())[0] == unary(metadata=[("authorization", "Bearer wrong")])[0] == "UNAUTHENTICATED"
    assert unary(audio=b"/etc/hostname") == ("INVALID_ARGUMENT", "not audio in a supported format")
    assert unary(reference=str(DEMO).encode()) == ("INVALID_ARGUMENT", "the given MIDI: not a MIDI file")
    assert unary(genres=["polka"])[0] == unary(expert="liszt")[0] == unary(alpha=2)[0] == "INVALID_ARGUMENT"
    assert unary(audio=bytes(9 << 20))[0] == upload(parts(short, size=65 << 20)) == "RESOURCE_EXHAUSTED"
    assert upload(parts(short)[1:]) == upload([]) == "INVALID_ARGUMENT"
    with pytest.raises(pianofi.AudioError, match="empty"):
        client.cover(b"")
    with pytest.raises(pianofi.UsageError, match="liszt"):
        client.cover(short, expert="liszt")
    with pytest.raises(pianofi.ServerError, match="UNAUTHENTICATED"):
        pianofi.Client(cluster.address).cover(short)
    with pytest.raises(urllib.error.HTTPError, match="401"):
        cluster.metrics(token="wrong")


def test_a_cut_off_upload_never_yields_a_cover(cluster, long):
    for messages in (parts(long)[:-1], parts(long, sha256="0" * 64), parts(long, size=100)):
        call = cluster.stub.UploadCover(iter(messages), metadata=named("cut"))
        assert failure(lambda call=call: list(call))[0] == "DATA_LOSS"
    assert {event["service"] for event in cluster.events(request_id="cut")} == {"gateway"}


@pytest.mark.parametrize("how", ["deadline", "cancel"])
def test_a_dropped_call_stops_its_work(cluster, ode, how):
    call = cluster.stub.UploadCover(
        iter(parts(as_wav(np.tile(ode[1], 25)))), 3 if how == "deadline" else None, named(how)
    )
    until(lambda: cluster.events(service="listener", request_id=how))
    if how == "cancel":
        call.cancel()
    until(lambda: cluster.events(service="listener", event="stopped", request_id=how), 30)
    assert not cluster.events(service="etude", request_id=how)


def test_ten_times_too_many_uploads(cluster, client, short):
    audio, peak, done = short + b"JUNK" + (24 << 20).to_bytes(4, "little") + bytes(24 << 20), [0], threading.Event()
    before = cluster.process.memory_info()

    def watch():
        while not done.wait(0.05):
            now = cluster.process.memory_info()
            peak[0] = max(peak[0], now.rss - now.shared - before.rss + before.shared)

    with ThreadPoolExecutor(10 * MAX_REQUESTS + 1) as pool:
        pool.submit(watch)
        try:
            covers = list(pool.map(lambda _: client.cover(audio, expert="amt-apc"), range(10 * MAX_REQUESTS)))
        finally:
            done.set()
    assert len({cover.midi for cover in covers}) == 1
    assert peak[0] < 10 * MAX_REQUESTS * len(audio) / 2
    assert cluster.metrics()["pianofi_requests_total", "UploadCover", "UNAVAILABLE"] >= 3 * MAX_REQUESTS
    assert cluster.metrics()["pianofi_queue_depth",] == 0


def test_a_killed_batch_resumes_and_writes_a_local_runs_files(cluster, ode, tmp_path):
    for index in range(8):
        write_wav(tmp_path / f"in/{index}.wav", ode[1][index * SAMPLE_RATE :][: 4 * SAMPLE_RATE])
    arguments = ["cover", str(tmp_path / "in"), "--keep-candidates", "-o"]
    remote = [*PIANOFI, *arguments, tmp_path / "remote", "--server", cluster.address, "--jobs", "2"]
    environment = os.environ | {"PIANOFI_TOKEN": TOKEN}
    with subprocess.Popen(remote, stdout=subprocess.PIPE, env=environment) as first:
        first.stdout.readline()
        first.kill()
    assert 0 < subprocess.check_output(remote, env=environment).count(b"already covered") < 8
    assert (
        CliRunner().invoke(app, [*arguments, str(tmp_path / "remote"), "--jobs", "1"]).stdout.count("already covered")
        == 8
    )
    CliRunner().invoke(app, [*arguments, str(tmp_path / "local"), "--jobs", "1"])
    remote, local = (
        {path.name: path.read_bytes() for path in (tmp_path / side).glob("*.mid")} for side in ("remote", "local")
    )
    assert len(local) == 32
    assert remote == local


def test_the_node_client_waits_its_turn(cluster, studio, tmp_path):
    release = threading.Event()

    def stalled():
        yield parts(b"x")[0]
        release.wait()

    calls = [cluster.stub.UploadCover(stalled(), metadata=AUTH) for _ in range(MAX_REQUESTS)]
    until(lambda: cluster.metrics()["pianofi_queue_depth",] == len(calls))
    command = ["node", ROOT / "examples/node/cover.js", cluster.address, DEMO, tmp_path / "a.mid"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | {"PIANOFI_TOKEN": TOKEN}) as node:
        first_line = node.stdout.readline()
        release.set()
        assert b"finished rerank" in node.stdout.read()
    assert first_line.startswith(b"retrying: overloaded")
    assert (tmp_path / "a.mid").read_bytes() == studio.cover(DEMO).midi


def test_a_real_prometheus_scrapes_every_metric_that_alerts_and_dashboard_name(cluster, tmp_path):
    folder, port = ROOT / "deploy/monitoring", free_port()
    wanted = set(
        re.findall(r"pianofi_\w+", (folder / "alerts.yml").read_text() + (folder / "dashboard.json").read_text())
    )
    (tmp_path / "token").write_text(TOKEN)
    (tmp_path / "alerts.yml").write_text((folder / "alerts.yml").read_text())
    text = (folder / "prometheus.yml").read_text().replace("pianofi:9464", f"127.0.0.1:{cluster.metrics_port}")
    (tmp_path / "p.yml").write_text(text.replace("/run/secrets/pianofi_token", "token").replace("15s", "1s"))

    def query(expression):
        url = f"http://127.0.0.1:{port}/api/v1/query?{urllib.parse.urlencode({'query': expression})}"
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as response:
            return json.load(response)["data"]["result"]

    def scraped():
        try:
            return {each["metric"]["__name__"] for each in query('{__name__=~"pianofi_.+"}')}
        except OSError:
            return None

    options = ["--config.file=p.yml", "--storage.tsdb.path=data", f"--web.listen-address=127.0.0.1:{port}"]
    with subprocess.Popen(["prometheus", *options], cwd=tmp_path, stderr=subprocess.DEVNULL) as prometheus:
        try:
            assert len(wanted) > 10
            assert wanted <= until(scraped)
            time.sleep(2.5)  # a rate needs two samples
            for panel in json.loads((folder / "dashboard.json").read_text())["panels"]:
                assert query(panel["targets"][0]["expr"]), panel["title"]
        finally:
            prometheus.terminate()


def test_a_killed_expert_loses_nothing(cluster, long):
    (replica,) = cluster.replicas("etude")
    call = cluster.stub.UploadCover(iter(parts(long)), metadata=named("killed"))
    assert [next(call).finished_stage for _ in range(2)] == ["upload", "listen"]
    idle = replica.cpu_times().user
    until(lambda: replica.cpu_times().user > idle + 0.2)  # its log line may come only after it has finished
    replica.kill()
    cover = list(call)[-1].cover
    assert cover.midi.startswith(b"MThd")
    assert cover.degraded or cover.warnings == ["etude: its replica died, and the call was made again"]


def test_scaling_one_expert_changes_no_other_and_both_replicas_get_work(cluster, client, ode):
    others = {
        service: cluster.replicas(service) for service in ("listener", "amt-apc", "picogen", "reranker", "router")
    }
    cluster.settings.write_text(SETTINGS + "deployments.etude.replicas = 2\n")
    cluster.process.send_signal(signal.SIGHUP)
    assert until(lambda: cluster.events(event="rescaled"))[0]["services"] == ["etude"]
    until(lambda: len(cluster.replicas("etude")) == 2)
    audio, replicas = as_wav(ode[1][: 6 * SAMPLE_RATE]), {replica.pid for replica in cluster.replicas("etude")}

    def both_worked():
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(lambda _: client.cover(audio, expert="etude"), range(3)))
        return replicas <= {event["pid"] for event in cluster.events(service="etude", event="finished")}

    until(both_worked, 60)
    assert {service: cluster.replicas(service) for service in others} == others


def test_a_hung_expert_times_out_and_the_rest_finish(cluster, client, short):
    (replica,) = cluster.replicas("picogen")
    replica.suspend()
    try:
        cover = client.cover(short)
    finally:
        replica.resume()
    assert cover.candidates["picogen"].failure == "no answer within 20 s"
    assert cover.expert != "picogen"
    assert cluster.metrics()["pianofi_expert_failures_total", "picogen"] == 1


def test_sigterm_drains_and_leaves_no_process(cluster, long):
    call = cluster.stub.UploadCover(iter(parts(long, options=pb.Options(expert="amt-apc"))), metadata=AUTH)
    assert next(call).finished_stage == "upload"
    family = cluster.process.children(recursive=True)
    cluster.process.terminate()
    assert list(call)[-1].cover.midi.startswith(b"MThd")
    assert cluster.process.wait(60) == 0
    assert not [process for process in psutil.wait_procs(family, 15)[1] if process.status() != psutil.STATUS_ZOMBIE]
