"""Facts about a model."""
