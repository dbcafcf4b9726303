"""Tables as people save them, and as spreadsheets can safely open them."""

import csv
import io
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from pianofi.errors import UsageError


def read_table(path: Path) -> Any:
    """The document in a `.json` file, or else a list of rows from JSON Lines or CSV with a header."""
    try:
        text = path.read_text("utf-8-sig")
        if path.suffix.lower() == ".json":
            return json.loads(text)
        if path.suffix.lower() == ".jsonl":
            return [json.loads(line) for line in text.split("\n") if line.strip()]
        text = text.lstrip("\n")
        delimiter = max(",;\t", key=text.partition("\n")[0].count)
        return list(csv.DictReader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True))
    except (ValueError, csv.Error) as error:
        raise UsageError(f"{path}: not a CSV or JSON manifest in UTF-8 ({error})") from error


def cells_of(row: Any, place: str) -> dict[str, Any]:
    """A row's cells that are not empty, by their column in lower case. `place` names the row in an error."""
    if not isinstance(row, dict):
        raise UsageError(f"{place} is not an object")
    if any(row.get(None, ())):
        raise UsageError(f"{place} has more cells than the header; put names with commas in quotes")
    cells = {
        name.strip().lower(): value if isinstance(value, list) else str(value or "").strip()
        for name, value in row.items()
        if name is not None
    }
    return {name: value for name, value in cells.items() if value}


def to_csv(header: Sequence[str], rows: Iterable[Sequence[str | float]]) -> bytes:
    """A text cell that starts like a formula gets a quote before it, or a spreadsheet would run it."""
    writer = csv.writer(text := io.StringIO())
    for row in (header, *rows):
        writer.writerow(
            f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell
            for cell in row
        )
    return text.getvalue().encode("utf-8-sig", errors="replace")
