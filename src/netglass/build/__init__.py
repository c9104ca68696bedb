"""Making models from Python."""
