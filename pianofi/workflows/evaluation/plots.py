"""The report's plots, as SVG."""

import io
import textwrap
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pianofi.workflows.evaluation.figures import LABELS

STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a system's name is text
    "svg.fonttype": "none",
    "svg.hashsalt": "pianofi",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}


def plots_of(results: dict[str, Any]) -> dict[str, bytes]:
    """The three figures of the Pianofi paper and its sweep, by file name."""
    drawings = {"models": _models, "loss": _loss_against_similarity, "regimes": _regimes, "alpha": _alpha_sweep}
    plots = {}
    for name, draw in drawings.items():
        with matplotlib.rc_context(STYLE):
            figure = Figure(figsize=(7.5, 3.4), layout="constrained")
            draw(figure, results)
            figure.savefig(buffer := io.BytesIO(), format="svg", metadata={"Date": None})
        plots[f"{name}.svg"] = buffer.getvalue()
    return plots


def _named(results: dict[str, Any], figure: str) -> str:
    """The figure against references if any song has one, else against the listener."""
    return figure if figure in results["systems"]["ensemble"] else f"heard_{figure}"


def _grouped_bars(axes: Axes, groups: list[str], series: dict[str, list[float]]) -> None:
    width = 0.8 / len(series)
    for index, (label, values) in enumerate(series.items()):
        bars = axes.bar(np.arange(len(groups)) - 0.4 + width * (index + 0.5), values, width, label=label)
        axes.bar_label(bars, fmt="%.2f", fontsize=7)
    axes.set_xticks(range(len(groups)), [textwrap.fill(group, 12) for group in groups], fontsize=8)
    axes.legend(ncols=len(series), loc="lower center", bbox_to_anchor=(0.5, 1))


def _models(figure: Figure, results: dict[str, Any]) -> None:
    systems, names = results["systems"], (_named(results, "frame_f1"), "qmax")
    series = {LABELS[name]: [means.get(name, np.nan) for means in systems.values()] for name in names}
    _grouped_bars(figure.subplots(), list(systems), series)


def _loss_against_similarity(figure: Figure, results: dict[str, Any]) -> None:
    loss, panels = _named(results, "loss"), figure.subplots(1, 2)
    for axes, name in zip(panels, (_named(results, "structure"), "qmax"), strict=True):
        for expert in results["wins"]:
            songs = [each for each in results["figures"][expert].values() if loss in each]
            axes.scatter([each[loss] for each in songs], [each[name] for each in songs], 12, alpha=0.7, label=expert)
        axes.set(xlabel=LABELS[loss], ylabel=LABELS[name])
    figure.legend(*panels[0].get_legend_handles_labels(), ncols=4, loc="outside upper center")


def _regimes(figure: Figure, results: dict[str, Any]) -> None:
    regimes, axes = results["regimes"], figure.subplots()
    series = {system: [each[system]["score"] for each in regimes.values()] for system in ("ensemble", *results["wins"])}
    _grouped_bars(axes, list(regimes), series)
    axes.set_ylabel("Final score")


def _alpha_sweep(figure: Figure, results: dict[str, Any]) -> None:
    sweep, axes = results["alpha_sweep"], figure.subplots()
    for name in ("score", "qmax", _named(results, "note_f1")):
        label = LABELS.get(name, "Final score")
        axes.plot([row["alpha"] for row in sweep], [row[name] for row in sweep], "o-", markersize=3, label=label)
    axes.set(xlabel="alpha", ylim=(0, None))
    axes.legend(ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1))
