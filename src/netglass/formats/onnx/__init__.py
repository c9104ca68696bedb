"""ONNX files. One table of fields, in `messages`, drives every reader and writer."""
