"""ESP-DL, the dialect of ONNX that Espressif's chips run.

The layers below reach it only through `dialect_of`, and through the rules that a chip names.
"""
