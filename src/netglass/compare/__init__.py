"""What differs between two models: their nodes, their weights and their results."""
