"""Jobs that span the listener and the experts."""
