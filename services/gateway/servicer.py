"""The methods of pianofi.v1.Pianofi. They hold no state, so any number of gateways can share one cluster."""

import asyncio
import hashlib
import io
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from typing import Any

from grpc import StatusCode

from pianofi import result, wire
from pianofi.audio.container import MAX_SECONDS
from pianofi.checks import check_files
from pianofi.config import Config
from pianofi.errors import AudioError, PianofiError, ServerError, UsageError
from pianofi.genres import GENRES
from pianofi.options import ENSEMBLE, SERVER_OPTIONS, Options
from pianofi.provenance import Models
from pianofi.publishing.edition import check_formats
from pianofi.services.gateway.calls import Door, Refusal
from pianofi.services.gateway.monitor import Monitor
from pianofi.serving.deployment import Stored
from pianofi.v1 import pianofi_pb2 as pb

IDLE_SECONDS = 30  # that an upload may go without CHUNK_BYTES more, since it holds a slot
BATCH_WINDOW = 4  # items of one batch in work at once
MAX_CANDIDATES = 16
MAX_FILE_BYTES = 60 << 20  # in one response


class Servicer:
    router: Any  # both are set once the services run, before the door opens
    models: Models

    def __init__(self, config: Config, door: Door, monitor: Monitor) -> None:
        self._config, self._door, self._monitor = config, door, monitor

    async def Cover(self, request: pb.CoverRequest, context: Any) -> pb.CoverResponse:
        async with self._door.call("Cover", context) as request_id, self._door.slot():
            return await self._cover(request_id, request)

    async def UploadCover(self, parts: AsyncIterator[pb.Upload], context: Any) -> None:
        async with self._door.call("UploadCover", context) as request_id, self._door.slot():
            audio, options = await self._received(aiter(parts))
            await context.write(pb.CoverEvent(finished_stage="upload"))
            async with aclosing(self._events(request_id, audio, options)) as events:
                async for event in events:
                    if isinstance(event, str):
                        await context.write(pb.CoverEvent(finished_stage=event))
                        continue
                    for part in await asyncio.to_thread(list, wire.cover_events(event)):
                        await context.write(part)

    async def CoverBatch(self, items: AsyncIterator[pb.BatchItem], context: Any) -> None:
        window, writing = asyncio.Semaphore(BATCH_WINDOW), asyncio.Lock()

        async def answer(item: pb.BatchItem, item_id: str) -> None:
            try:
                with self._door.counted("CoverBatch item", item_id, context):
                    async with self._door.slot(wait=True):
                        reply = pb.BatchResult(id=item.id, cover=await self._cover(item_id, item.request))
            except Refusal as refusal:
                reply = pb.BatchResult(id=item.id, error=pb.Error(code=refusal.code.name, message=str(refusal)))
            async with writing:
                await context.write(reply)
            window.release()

        async with (
            self._door.call("CoverBatch", context) as request_id,
            self._door.batch(),
            asyncio.TaskGroup() as group,
        ):
            count = 0
            async for item in items:
                await window.acquire()
                group.create_task(answer(item, f"{request_id}.{(count := count + 1)}"))

    async def Arrange(self, request: pb.CoverRequest, context: Any) -> pb.Candidate:
        async with self._door.call("Arrange", context) as request_id, self._door.slot():
            if (options := await self._options(request.options)).expert == ENSEMBLE:
                raise UsageError(f"options.expert must name one of {', '.join(self.models.experts)}")
            candidate = await _answer(self.router.arrange.remote(request_id, await _stored(request.audio), options))
            if candidate.failure:
                raise (ServerError if candidate.lost else AudioError)(candidate.failure)
            return await asyncio.to_thread(wire.candidate_message, options.expert, candidate)

    async def Rerank(self, request: pb.RerankRequest, context: Any) -> pb.RerankResponse:
        async with self._door.call("Rerank", context) as request_id, self._door.slot():
            if not 0 < len(request.candidates) <= MAX_CANDIDATES:
                raise UsageError(f"give 1 to {MAX_CANDIDATES} candidates")
            options, midi = await self._options(request.options), dict(sorted(request.candidates.items()))
            winner, scored = await _answer(
                self.router.rerank.remote(request_id, await _stored(request.audio), midi, options)
            )
            candidates = [wire.candidate_message(name, each, with_notes=False) for name, each in scored.items()]
            return pb.RerankResponse(winner=winner, candidates=candidates)

    async def GetPriors(self, request: pb.Options, context: Any) -> pb.ExpertWeights:
        async with self._door.call("GetPriors", context):
            return pb.ExpertWeights(
                weights=await _answer(self.router.prior_weights.remote(await self._options(request)))
            )

    async def GetInfo(self, request: pb.InfoRequest, context: Any) -> pb.Info:
        async with self._door.call("GetInfo", context):
            return pb.Info(
                version=self.models.version,
                experts=self.models.experts,
                shared=self.models.shared,
                genres=GENRES,
                max_message_bytes=wire.MAX_MESSAGE_BYTES,
                max_upload_bytes=self._config.max_upload_mb << 20,
                max_audio_s=MAX_SECONDS,
                max_requests=self._config.max_requests,
                defaults=wire.options_message(self._config.options()),
                adapters=self.models.adapters,
            )

    async def _options(self, message: pb.Options) -> Options:
        return await asyncio.to_thread(self._checked, message)

    def _checked(self, message: pb.Options) -> Options:
        """The services add the files that are the server's own."""
        options = self._config.options(**wire.given_options(message)).model_copy(update=dict.fromkeys(SERVER_OPTIONS))
        options.enabled(self.models.experts)
        self.models.check_adapter(options)
        check_files(options)
        check_formats(options.formats, self._config)
        return options

    async def _received(self, parts: AsyncIterator[pb.Upload]) -> tuple[Stored, Options]:
        """A cancelled upload can end like a whole one, so only the header's length and digest say that it is."""
        content, digest = io.BytesIO(), hashlib.sha256()
        try:
            async with asyncio.timeout(IDLE_SECONDS) as patience:
                first = await anext(parts, pb.Upload())
                if not first.HasField("header"):
                    raise UsageError("an upload must begin with its header")
                if first.header.size > self._config.max_upload_mb << 20:
                    raise Refusal(
                        StatusCode.RESOURCE_EXHAUSTED, f"larger than the limit of {self._config.max_upload_mb} MiB"
                    )
                options = await self._options(first.header.options)
                async for part in parts:
                    if content.tell() + len(part.chunk) > first.header.size:
                        raise Refusal(StatusCode.DATA_LOSS, "the upload is longer than its header says")
                    if content.tell() // wire.CHUNK_BYTES < (content.tell() + len(part.chunk)) // wire.CHUNK_BYTES:
                        patience.reschedule(asyncio.get_running_loop().time() + IDLE_SECONDS)
                    content.write(part.chunk)
                    digest.update(part.chunk)
        except TimeoutError:
            raise Refusal(StatusCode.DEADLINE_EXCEEDED, f"under 1 MiB was uploaded in {IDLE_SECONDS} s") from None
        if (content.tell(), digest.hexdigest()) != (first.header.size, first.header.sha256.lower()):
            raise Refusal(StatusCode.DATA_LOSS, "the upload does not match its header's size and digest")
        return await _stored(content.getvalue()), options

    async def _cover(self, request_id: str, request: pb.CoverRequest) -> pb.CoverResponse:
        options = await self._options(request.options)
        *_, cover = [event async for event in self._events(request_id, await _stored(request.audio), options)]
        assert isinstance(cover, result.Cover)
        if sum(map(len, cover.files.values())) > MAX_FILE_BYTES:
            raise Refusal(StatusCode.RESOURCE_EXHAUSTED, "the files are too large for one message; use UploadCover")
        message = await asyncio.to_thread(wire.cover_message, cover)
        message.files.update(cover.files.items())
        return message

    async def _events(
        self, request_id: str, audio: Stored, options: Options
    ) -> AsyncGenerator[str | result.Cover, None]:
        """The name of each finished stage, then the cover."""
        response = self.router.options(stream=True).cover.remote(request_id, audio, options)
        try:
            async for event in response:
                if isinstance(event, PianofiError):
                    raise event
                if isinstance(event, result.Cover):
                    self._monitor.record(event)
                yield event
        except (asyncio.CancelledError, GeneratorExit):
            response.cancel()  # Serve does not pass a cancellation on by itself
            raise


async def _stored(audio: bytes) -> Stored:
    return await asyncio.to_thread(Stored.of, audio)


async def _answer(response: Any) -> Any:
    try:
        answer = await response
    except asyncio.CancelledError:
        response.cancel()
        raise
    if isinstance(answer, PianofiError):
        raise answer
    return answer
