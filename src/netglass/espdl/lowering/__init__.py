"""ESP-DL as standard ONNX that follows esp-ppq's simulator bit for bit.

Each edge carries the real value `q * 2**e` in float32, which holds it exactly. After each node the
result is rounded and saturated as the chip does it.
"""
