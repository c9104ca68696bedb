"""ESP-DL files: a container, and in it a FlatBuffer of a quantised ONNX graph."""
