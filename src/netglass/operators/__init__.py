"""What each operator is. `data/` is written by tools/generate_ops.py, and read on demand."""
