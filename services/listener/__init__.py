"""The listener as a service."""
