"""Asking a vendor's runtime about a model, and tying its answer to the model's own nodes."""
