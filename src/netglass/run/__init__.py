"""Running a model on this computer: ESP-DL lowered to ONNX, and onnxruntime."""
