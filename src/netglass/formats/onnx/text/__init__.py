"""The three text forms of ONNX: protobuf text, protobuf JSON and the textual syntax."""
