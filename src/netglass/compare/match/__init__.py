"""Which body, node and weight of one model is which of the other."""
