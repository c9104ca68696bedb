- id: netglass-check
  name: netglass check
  description: Find out whether ONNX and ESP-DL models will run.
  entry: netglass check
  language: python
  files: '\.(onnx|espdl|onnxtxt|onnxtext|onnxjson)$'
  require_serial: true
