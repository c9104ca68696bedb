"""The numbers that weights stand for, and how they differ."""
