"""The listener: hears a song once and gives its Analysis."""
