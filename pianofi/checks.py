"""Reading the files that a call's options name, before any work is done."""

from pianofi.notation.reading import read_lead_sheet
from pianofi.options import Options
from pianofi.score.midi import read_notes


def check_files(options: Options) -> None:
    """So that a wrong one is not taken for a song's or an expert's failure."""
    for midi in filter(None, (options.style_from, options.reference)):
        read_notes(midi)
    if options.lead_sheet:
        read_lead_sheet(options.lead_sheet)
