"""The report's files: one self-contained page, with CSV, JSON and the plots beside it."""

import base64
import json
from importlib.resources import files
from typing import Any

import jinja2

from pianofi.tables import to_csv
from pianofi.workflows.evaluation.figures import LABELS
from pianofi.workflows.evaluation.plots import plots_of


def report_files(results: dict[str, Any]) -> dict[str, bytes]:
    plots = plots_of(results)
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined)
    page = environment.from_string(
        files("pianofi.workflows.evaluation").joinpath("report.html").read_text("utf-8")
    ).render(
        results,
        labels=LABELS | {"score": "Final score"},
        columns=[name for name in LABELS if any(name in means for means in results["systems"].values())],
        plots={name: base64.b64encode(content).decode() for name, content in plots.items()},
    )
    return plots | {
        "report.html": page.encode(errors="replace"),
        "results.json": json.dumps(results, indent=1).encode(),
        "results.csv": _csv(results),
    }


def _csv(results: dict[str, Any]) -> bytes:
    genres = {song["name"]: " ".join(song["genres"]) for song in results["songs"]}
    rows = [
        [song, genres[song], system, *(round(figures[name], 4) if name in figures else "" for name in LABELS)]
        for system, by_song in results["figures"].items()
        for song, figures in by_song.items()
    ]
    return to_csv(["song", "genres", "system", *LABELS], rows)
