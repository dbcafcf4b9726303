"""Writing and reading MusicXML."""
