"""Both models on the same inputs: how far apart their values are, and why."""
