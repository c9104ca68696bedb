"""Holds `check` and inference to onnxruntime, on generated models of one operator each."""
