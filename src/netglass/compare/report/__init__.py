"""A comparison in words, and as one model to draw."""
