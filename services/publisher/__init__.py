"""Sheet music, audio and pages, as a service."""
