"""What is drawn: operators with their weights folded in, grouped, and opened to a readable size."""
