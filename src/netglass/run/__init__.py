"""Running a model in onnxruntime: inputs, outputs, inner values, timings and distances."""
