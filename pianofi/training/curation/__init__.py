"""From pairs of a song and its piano cover to clips that the experts train on."""
