"""onnxruntime's own format, for reading."""
