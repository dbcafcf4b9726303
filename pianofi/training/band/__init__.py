"""The band renderer: a piece becomes a recording whose every note is known."""
