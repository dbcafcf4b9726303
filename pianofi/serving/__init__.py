"""What the Ray Serve deployments and the gateway share."""
