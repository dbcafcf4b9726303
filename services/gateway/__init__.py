"""The gRPC front door, and the start and stop of everything behind it."""
