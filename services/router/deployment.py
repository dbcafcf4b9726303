"""The router's deployment: it has a song heard, fans it out to the experts, and chooses."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import replace
from importlib.metadata import version
from typing import Any

from ray import serve
from ray.exceptions import RayActorError, RayTaskError
from ray.serve.exceptions import BackPressureError

from pianofi.config import Config
from pianofi.errors import PianofiError
from pianofi.experts import expert_names
from pianofi.files import sha256_of
from pianofi.finishing import NO_NOTES
from pianofi.options import Options
from pianofi.provenance import Models
from pianofi.result import Candidate, Cover
from pianofi.services.router import priors
from pianofi.services.router.selection import blended, choose, genres_of, transposed, transposition, winner
from pianofi.serving.deployment import Stored, app_name
from pianofi.serving.logs import log


class RouterDeployment:
    def __init__(self, service: str, config: Config) -> None:
        self._experts = sorted(config.experts or expert_names())
        self._timeout = config.expert_timeout_s
        self._handles: dict[str, Any] = {}
        self._models: Models | None = None

    async def models(self) -> Models:
        """What the other services have loaded."""
        if self._models is None:
            shared = {"priors": sha256_of(priors.SHIPPED)}
            for service in ("listener", "reranker"):
                shared |= await self._handle(service).digests.remote()
            experts: dict[str, str] = {}
            adapters: dict[str, str] = {}
            for name in self._experts:
                experts[name], own = await self._handle(name).digests.remote()
                adapters |= own
            self._models = Models(version("pianofi"), shared, experts, adapters)
        return self._models

    async def prior_weights(self, options: Options) -> dict[str, float]:
        return priors.resolve(options.priors or priors.shipped_priors(), options.genres, options.enabled(self._experts))

    async def cover(
        self, request_id: str, audio: Stored, options: Options
    ) -> AsyncIterator[str | Cover | PianofiError]:
        """The name of each stage as it finishes, and last the cover or why there is none."""
        warnings: list[str] = []
        tasks: list[asyncio.Task[tuple[str, Candidate, float]]] = []
        try:
            names = options.enabled(self._experts)
            (song, recording, timings), _ = await self._call("listener", "hear", warnings, request_id, audio, options)
            yield "listen"
            tasks = [asyncio.create_task(self._propose(name, warnings, request_id, song, options)) for name in names]
            candidates = dict.fromkeys(names, Candidate())  # in the local run's order, which settles ties
            for finished in asyncio.as_completed(tasks):
                name, candidate, seconds = await finished
                candidates[name], timings[name] = candidate, seconds
                yield name
            candidates, timings["rerank"] = await self._call(
                "reranker", "judge", warnings, request_id, song, candidates, options
            )
            yield "rerank"
            cover = choose(candidates, recording, options, (await self.models()).recipe(options), timings)
            log("router", "chose", request_id, expert=cover.expert)
            if options.published:
                files, _ = await self._call("publisher", "publish", warnings, request_id, cover, audio, options)
                cover = replace(cover, files=files)
                yield "publish"
            yield replace(cover, warnings=warnings)
        except PianofiError as error:
            yield error
        finally:
            for task in tasks:
                task.cancel()

    async def arrange(self, request_id: str, audio: Stored, options: Options) -> Candidate | PianofiError:
        try:
            (song, recording, _), _ = await self._call("listener", "hear", [], request_id, audio, options)
        except PianofiError as error:
            return error
        _, candidate, _ = await self._propose(options.expert, [], request_id, song, options)
        return transposed(candidate, transposition(recording, options))

    async def rerank(
        self, request_id: str, audio: Stored, midi: dict[str, bytes], options: Options
    ) -> tuple[str, dict[str, Candidate]] | PianofiError:
        try:
            (song, recording, _), _ = await self._call("listener", "hear", [], request_id, audio, options)
            candidates, _ = await self._call("reranker", "judge", [], request_id, song, midi, options)
            scored = blended(candidates, genres_of(recording, options)[1], options)
            return winner(scored), scored
        except PianofiError as error:
            return error

    async def _propose(
        self, name: str, warnings: list[str], request_id: str, *arguments: Any
    ) -> tuple[str, Candidate, float]:
        try:
            async with asyncio.timeout(self._timeout):
                candidate, seconds = await self._call(name, "propose", warnings, request_id, *arguments)
        except BackPressureError:
            raise  # overload is the client's to retry, since a cover without this expert might be another cover
        except (TimeoutError, RayActorError, RayTaskError, serve.exceptions.RayServeException) as error:
            cause = f"no answer within {self._timeout:g} s" if isinstance(error, TimeoutError) else "its replica failed"
            log("router", "lost", request_id, expert=name, cause=repr(error))
            return name, Candidate(failure=cause, lost=True), 0
        if candidate.failure and candidate.failure != NO_NOTES:  # an exception's text may hold the server's paths
            log("router", "expert failed", request_id, expert=name, cause=candidate.failure)
            candidate = Candidate(failure="an internal error")
        return name, candidate, seconds

    async def _call(
        self, service: str, method: str, warnings: list[str], request_id: str, *arguments: Any
    ) -> tuple[Any, float]:
        """Every call can safely be made twice, and is if its replica dies."""

        async def once() -> Any:
            response = getattr(self._handle(service), method).remote(request_id, *arguments)
            try:
                return await response
            except asyncio.CancelledError:
                response.cancel()
                raise

        try:
            result, seconds = await once()
        except RayActorError:
            log("router", "retrying", request_id, target=service)
            warnings.append(f"{service}: its replica died, and the call was made again")
            result, seconds = await once()
        if isinstance(result, PianofiError):
            raise result
        return result, seconds

    def _handle(self, service: str) -> Any:
        if service not in self._handles:
            self._handles[service] = serve.get_app_handle(app_name(service))
        return self._handles[service]
